//! The course of each line, and the width of the gaps that lines turn in.

use super::cell::{Cell, LINE_SPACING};
use super::columns::Columns;
use super::{Line, Link};
use crate::diagram::{Bounds, Point};

/// The room between a column and the nearest turn.
const CLEARANCE: f64 = 22.0;
/// In a crowded gap, lines share this many tracks.
const MAX_TRACKS: usize = 24;

/// A line between two cells of a scope.
pub(super) struct Connection {
    pub(super) link: Link,
    pub(super) from: usize,
    /// Which of that cell's exits it takes.
    pub(super) exit: usize,
    pub(super) to: usize,
    pub(super) label: Option<Bounds>,
}

/// A change of height in a gap. Gap `n` lies before column `n`.
struct Turn {
    gap: usize,
    from_y: f64,
    to_y: f64,
}

/// The vertical stretches in a gap, and the widest label after them.
#[derive(Clone, Default)]
struct Gap {
    /// The heights that each stretch joins. Lines that share an end share a stretch.
    tracks: Vec<Vec<(f64, f64)>>,
    label_width: f64,
    left: f64,
}

/// Gives the middle of each column, and the lines.
pub(super) fn route(
    cells: &[Cell],
    columns: &Columns,
    connections: &[Connection],
) -> (Vec<f64>, Vec<Line>) {
    let courses = courses(cells, columns, connections);
    let mut gaps = vec![Gap::default(); columns.count + 1];
    let mut turns: Vec<_> =
        courses.iter().flatten().filter(|turn| turn.from_y != turn.to_y).collect();
    // Of two lines that head the same way, the one in front turns first, and they do not cross.
    let order = |turn: &Turn| if turn.to_y > turn.from_y { -turn.from_y } else { turn.from_y };
    turns.sort_by(|a, b| order(a).total_cmp(&order(b)));
    turns.into_iter().for_each(|turn| gaps[turn.gap].add(turn));
    for (connection, course) in
        connections.iter().zip(&courses).filter(|(_, course)| !goes_back(course))
    {
        let gap = &mut gaps[course[0].gap];
        gap.label_width = gap.label_width.max(connection.label.map_or(0.0, |label| label.width));
    }

    let mut reaches = vec![0.0_f64; columns.count + 1];
    for (cell, &(column, _)) in cells.iter().zip(&columns.cells) {
        reaches[column] = reaches[column].max(cell.reach.x.ceil());
    }
    let (mut middles, mut x) = (Vec::new(), 0.0);
    for (gap, reach) in gaps.iter_mut().zip(reaches) {
        gap.left = x;
        middles.push(gap.label_x() + gap.label_width + CLEARANCE / 2.0 + reach);
        x = middles[middles.len() - 1] + reach;
    }
    let middle =
        |cell: usize| Point { x: middles[columns.cells[cell].0], y: columns.cells[cell].1 };
    let lines = connections.iter().zip(&courses).map(|(connection, course)| {
        let (from, to) = (middle(connection.from), middle(connection.to));
        let exit = cells[connection.from].exits[connection.exit].1.iter();
        let mut waypoints: Vec<_> =
            exit.map(|at| Point { x: from.x + at.x, y: from.y + at.y }).collect();
        for turn in course.iter().filter(|turn| turn.from_y != turn.to_y) {
            let x = gaps[turn.gap].track_x(turn);
            waypoints.extend([Point { x, y: turn.from_y }, Point { x, y: turn.to_y }]);
        }
        waypoints.push(Point { x: to.x + cells[connection.to].shape.x, y: to.y });
        let (first, gap) = (&course[0], &gaps[course[0].gap]);
        let label = connection.label.map(|room| match goes_back(course) {
            true => {
                Bounds { x: gap.track_x(first) - room.width - 6.0, y: first.to_y + 3.0, ..room }
            }
            false => Bounds { x: gap.label_x(), y: first.to_y - room.height - 3.0, ..room },
        });
        Line { link: connection.link, waypoints, label }
    });
    let lines = lines.collect();
    (middles, lines)
}

fn goes_back(course: &[Turn]) -> bool {
    course.last().is_some_and(|last| last.gap < course[0].gap)
}

/// Each line's turns. One that goes back, or cannot pass between the cells, goes below them.
fn courses(cells: &[Cell], columns: &Columns, connections: &[Connection]) -> Vec<Vec<Turn>> {
    let mut floors = vec![f64::MIN; columns.count];
    for (cell, &(column, y)) in cells.iter().zip(&columns.cells) {
        floors[column] = floors[column].max(y + cell.reach.y.ceil());
    }
    let column_of = |cell: usize| columns.cells[cell].0;
    for (connection, passes) in connections.iter().zip(&columns.passes) {
        let passed = floors.iter_mut().skip(column_of(connection.from) + 1);
        passed.zip(passes.iter().flatten()).for_each(|(floor, &y)| *floor = floor.max(y));
    }
    let mut courses: Vec<Vec<Turn>> = connections.iter().map(|_| Vec::new()).collect();
    let mut shortest_first: Vec<_> = (0..connections.len()).collect();
    shortest_first
        .sort_by_key(|&at| column_of(connections[at].from).abs_diff(column_of(connections[at].to)));
    for at in shortest_first {
        let Connection { from, exit, to, .. } = connections[at];
        let (first_gap, last_gap) = (column_of(from) + 1, column_of(to));
        let from_y =
            columns.cells[from].1 + cells[from].exits[exit].1.last().map_or(0.0, |at| at.y);
        let to_y = columns.cells[to].1;
        courses[at] = match &columns.passes[at] {
            Some(passes) => {
                let heights = [&[from_y][..], passes, &[to_y]].concat();
                let turn =
                    |(gap, pair): (usize, &[f64])| Turn { gap, from_y: pair[0], to_y: pair[1] };
                (first_gap..=last_gap).zip(heights.windows(2)).map(turn).collect()
            }
            None => {
                let below = &mut floors[first_gap.min(last_gap)..first_gap.max(last_gap)];
                let y = below.iter().copied().fold(from_y.max(to_y), f64::max) + CLEARANCE;
                below.fill(y + connections[at].label.map_or(0.0, |label| label.height));
                vec![
                    Turn { gap: first_gap, from_y, to_y: y },
                    Turn { gap: last_gap, from_y: y, to_y },
                ]
            }
        };
    }
    courses
}

impl Gap {
    fn add(&mut self, turn: &Turn) {
        if self.tracks.len() == MAX_TRACKS {
            return;
        }
        let ends = (turn.from_y, turn.to_y);
        let fits = |track: &&mut Vec<(f64, f64)>| {
            track.len() < MAX_TRACKS
                && (track.iter().all(|other| other.0 == ends.0)
                    || track.iter().all(|other| other.1 == ends.1))
        };
        match self.tracks.iter_mut().find(fits) {
            Some(track) => track.push(ends),
            None => self.tracks.push(vec![ends]),
        }
    }

    fn track_x(&self, turn: &Turn) -> f64 {
        let track = self.tracks.iter().position(|track| track.contains(&(turn.from_y, turn.to_y)));
        self.left + CLEARANCE + track.unwrap_or(0) as f64 * LINE_SPACING
    }

    fn label_x(&self) -> f64 {
        self.left + CLEARANCE + self.tracks.len().max(1) as f64 * LINE_SPACING
    }
}
