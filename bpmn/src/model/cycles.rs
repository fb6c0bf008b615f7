//! Finds the cycles of a directed graph.

/// An edge, from one vertex to another. Vertices count from 0.
pub type Edge = (u32, u32);

/// The strongly connected component of each vertex, by Kosaraju's algorithm. Two vertices lie on
/// one cycle if they have the same component.
pub fn components(vertex_count: usize, mut edges: Vec<Edge>) -> Vec<u32> {
    let mut finished = Vec::with_capacity(vertex_count);
    search(vertex_count, &mut edges, 0..vertex_count as u32, |vertex, _| finished.push(vertex));
    edges.iter_mut().for_each(|edge| *edge = (edge.1, edge.0));
    let mut components = vec![0; vertex_count];
    search(vertex_count, &mut edges, finished.into_iter().rev(), |vertex, root| {
        components[vertex as usize] = root;
    });
    components
}

/// Searches depth first from each root, and reports each vertex, with its root, when it is done.
fn search(
    vertex_count: usize,
    edges: &mut [Edge],
    roots: impl Iterator<Item = u32>,
    mut finish: impl FnMut(u32, u32),
) {
    edges.sort_unstable();
    let first_edge = |vertex| edges.partition_point(|edge| edge.0 < vertex);
    let mut seen = vec![false; vertex_count];
    let mut is_new = |vertex: u32| !std::mem::replace(&mut seen[vertex as usize], true);
    let mut path = Vec::new();
    for root in roots {
        if is_new(root) {
            path.push((root, first_edge(root)));
        }
        while let Some((vertex, edge)) = path.pop() {
            let Some(&(_, next)) = edges.get(edge).filter(|edge| edge.0 == vertex) else {
                finish(vertex, root);
                continue;
            };
            path.push((vertex, edge + 1));
            if is_new(next) {
                path.push((next, first_edge(next)));
            }
        }
    }
}
