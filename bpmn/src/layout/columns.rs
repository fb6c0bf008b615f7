//! Which column each cell stands in, and at what height.

use std::collections::BTreeSet;

use dagre::graph::{Graph, GraphOptions};
use dagre::{Align, EdgeLabel, LayoutOptions, NodeLabel, RankDir};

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
pub(super) fn place(heights: &[f64], lines: &[(usize, usize)]) -> Columns {
    if heights.len() + lines.len() > MAX_LAYERED_SIZE {
        return in_rows(heights, lines);
    }
    let goes_back = lines_going_back(heights.len(), lines);
    let options = GraphOptions { directed: true, multigraph: true, compound: false };
    let mut graph = Graph::with_options(options);
    for (cell, &height) in heights.iter().enumerate() {
        graph.set_node(name(cell), Some(NodeLabel { width: 10.0, height, ..NodeLabel::default() }));
    }
    let mut joined = BTreeSet::new();
    for (line, &(from, to)) in lines.iter().enumerate().filter(|&(line, _)| !goes_back[line]) {
        // Two lines between the same cells need a column between them, to be told apart.
        let minlen = if joined.insert((from, to)) { 1 } else { 2 };
        let label = EdgeLabel { minlen, ..EdgeLabel::default() };
        graph.set_edge(name(from), name(to), Some(label), Some(&name(line)));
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

    let middle =
        |cell| graph.node(&name(cell)).and_then(|node| node.x.zip(node.y)).unwrap_or_default();
    // A line has a point in every gap and in every column; only the latter are kept.
    let passed = |line: usize| {
        let edge = graph.edge(&name(lines[line].0), &name(lines[line].1), Some(&name(line)))?;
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

fn name(index: usize) -> String {
    format!("n{index}")
}

/// The lines that close a loop, as seen from the cells that nothing leads to.
fn lines_going_back(cell_count: usize, lines: &[(usize, usize)]) -> Vec<bool> {
    fn visit(
        cell: usize,
        lines: &[(usize, usize)],
        on_path: &mut [Option<bool>],
        back: &mut [bool],
    ) {
        on_path[cell] = Some(true);
        for (line, &(_, to)) in lines.iter().enumerate().filter(|(_, line)| line.0 == cell) {
            match on_path[to] {
                Some(is_on_path) => back[line] = is_on_path,
                None => visit(to, lines, on_path, back),
            }
        }
        on_path[cell] = Some(false);
    }
    let (mut on_path, mut back) = (vec![None; cell_count], vec![false; lines.len()]);
    let is_first = |&cell: &usize| lines.iter().all(|&(_, to)| to != cell);
    for cell in (0..cell_count).filter(is_first).chain(0..cell_count) {
        if on_path[cell].is_none() {
            visit(cell, lines, &mut on_path, &mut back);
        }
    }
    back
}

fn in_rows(heights: &[f64], lines: &[(usize, usize)]) -> Columns {
    let (mut cells, mut top) = (Vec::new(), 0.0);
    for row in heights.chunks(CELLS_IN_ROW) {
        let height = row.iter().copied().fold(0.0, f64::max) + 2.0 * ROW_SPACING;
        cells.extend((0..row.len()).map(|column| (column, (top + height / 2.0_f64).round())));
        top += height;
    }
    let passes = lines.iter().map(|&(from, to)| (cells[from].0 + 1 == cells[to].0).then(Vec::new));
    Columns { count: heights.len().min(CELLS_IN_ROW), passes: passes.collect(), cells }
}
