//! Which column each cell stands in, and at what height.

use std::collections::BTreeSet;

use dagre::graph::{Graph, GraphOptions};
use dagre::{Align, EdgeLabel, LayoutOptions, NodeLabel, RankDir};

use super::lines::Connection;

/// Past this many cells and lines in one scope dagre takes too long, and cells are set in rows.
const MAX_LAYERED_SIZE: usize = 400;
const CELLS_IN_ROW: usize = 20;
const ROW_SPACING: f64 = 30.0;

/// Where the cells of a scope are.
pub(super) struct Columns {
    pub(super) count: usize,
    /// The column and the height of each cell's middle.
    pub(super) cells: Vec<(usize, f64)>,
    /// For each line, its height in each column that it passes; none if it must go around.
    pub(super) passes: Vec<Option<Vec<f64>>>,
}

/// Places cells of these heights, joined by lines from one cell to another.
pub(super) fn place(heights: &[f64], lines: &[Connection]) -> Columns {
    if heights.len() + lines.len() > MAX_LAYERED_SIZE {
        return in_rows(heights, lines);
    }
    let Walk { order, goes_back, .. } = Walk::new(heights.len(), lines);
    let options = GraphOptions { directed: true, multigraph: true, compound: false };
    let mut graph = Graph::with_options(options);
    let mut names = vec![String::new(); heights.len()];
    for (place, &cell) in order.iter().enumerate() {
        names[cell] = name(place);
        let label = NodeLabel { width: 10.0, height: heights[cell], ..NodeLabel::default() };
        graph.set_node(&names[cell], Some(label));
    }
    let mut joined = BTreeSet::new();
    for (at, line) in lines.iter().enumerate().filter(|&(at, _)| !goes_back[at]) {
        // Two lines with the same ends need a column between them, to be told apart.
        let minlen = if joined.insert((line.from, line.exit, line.to)) { 1 } else { 2 };
        let label = EdgeLabel { minlen, ..EdgeLabel::default() };
        graph.set_edge(&names[line.from], &names[line.to], Some(label), Some(&name(at)));
    }
    let options = LayoutOptions {
        rankdir: RankDir::LR,
        align: Some(Align::UL),
        nodesep: ROW_SPACING,
        edgesep: ROW_SPACING,
        tie_keep_first: true,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut graph, Some(options));

    let middle = |cell: usize| {
        graph.node(&names[cell]).and_then(|node| node.x.zip(node.y)).unwrap_or_default()
    };
    // A line has a point in every gap and in every column; only the latter are kept.
    let passed = |line: usize| {
        let edge =
            graph.edge(&names[lines[line].from], &names[lines[line].to], Some(&name(line)))?;
        let inner = edge.points.iter().take(edge.points.len().saturating_sub(1));
        Some(inner.skip(2).step_by(2).map(|point| (point.x, point.y)).collect::<Vec<_>>())
    };
    let cells: Vec<_> = (0..heights.len()).map(middle).collect();
    let passes: Vec<_> = (0..lines.len()).map(passed).collect();
    let all = cells.iter().chain(passes.iter().flatten().flatten());
    let columns = Vec::from_iter(all.map(|&(x, _)| x.round() as i64).collect::<BTreeSet<_>>());
    let column = |x: f64| columns.partition_point(|&other| other < x.round() as i64);
    let heights_of = |points: Vec<(f64, f64)>| points.iter().map(|&(_, y)| y.round()).collect();
    Columns {
        count: columns.len(),
        cells: cells.iter().map(|&(x, y)| (column(x), y.round())).collect(),
        passes: passes.into_iter().map(|points| points.map(heights_of)).collect(),
    }
}

fn name(number: usize) -> String {
    format!("n{number}")
}

/// A depth-first walk along the lines, from the cells that nothing leads to.
struct Walk<'a> {
    lines: &'a [Connection],
    /// The cells, in the order reached: a flow's target before a boundary event's.
    order: Vec<usize>,
    /// For each cell that was reached, whether it is on the current path.
    on_path: Vec<Option<bool>>,
    /// For each line, whether it closes a loop.
    goes_back: Vec<bool>,
}

impl<'a> Walk<'a> {
    fn new(cell_count: usize, lines: &'a [Connection]) -> Self {
        let (on_path, goes_back) = (vec![None; cell_count], vec![false; lines.len()]);
        let mut walk = Walk { lines, order: Vec::new(), on_path, goes_back };
        let is_first = |&cell: &usize| lines.iter().all(|line| line.to != cell);
        (0..cell_count).filter(is_first).chain(0..cell_count).for_each(|cell| walk.visit(cell));
        walk
    }

    fn visit(&mut self, cell: usize) {
        if self.on_path[cell].is_some() {
            return;
        }
        self.order.push(cell);
        self.on_path[cell] = Some(true);
        for (at, line) in self.lines.iter().enumerate().filter(|(_, line)| line.from == cell) {
            self.goes_back[at] = self.on_path[line.to] == Some(true);
            self.visit(line.to);
        }
        self.on_path[cell] = Some(false);
    }
}

fn in_rows(heights: &[f64], lines: &[Connection]) -> Columns {
    let (mut cells, mut top) = (Vec::new(), 0.0);
    for row in heights.chunks(CELLS_IN_ROW) {
        let height = row.iter().copied().fold(0.0, f64::max) + 2.0 * ROW_SPACING;
        cells.extend((0..row.len()).map(|column| (column, (top + height / 2.0_f64).round())));
        top += height;
    }
    let passes =
        lines.iter().map(|line| (cells[line.from].0 + 1 == cells[line.to].0).then(Vec::new));
    Columns { count: heights.len().min(CELLS_IN_ROW), passes: passes.collect(), cells }
}
