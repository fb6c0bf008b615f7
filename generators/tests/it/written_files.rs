//! Generated models as files: they read back the same, are drawn well, and pass outside judges.
//!
//! `TWINRUN_FILES` sets how many files the outside judges get.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use twinrun_bpmn::diagram::{Bounds, Plane, Point};
use twinrun_bpmn::model::{FlowIndex, NodeIndex, NodeKind, Thrown, Trigger};
use twinrun_bpmn::{Process, rules, xml};
use twinrun_generators::case::Model;
use twinrun_generators::{Choices, Features, models};

/// Deployable generated BPMN files, each with the number of its case.
fn files() -> impl Iterator<Item = (u64, Model)> {
    (0..).flat_map(|number| {
        let mut choices = Choices::seeded(1, number);
        choices.draw_swarm(Features::all());
        let files = models::generate(&mut choices, 8 + number as usize % 32);
        let later = files.later.into_iter().filter(|model| model.refusal().is_none());
        files
            .first
            .into_iter()
            .chain(later)
            .filter(Model::is_bpmn)
            .map(move |model| (number, model))
    })
}

/// The process without lines, its nodes and flows in the order of their ids.
fn canonical(original: &Process) -> Process {
    let mut ids: Vec<_> = original.nodes.iter().map(|node| &node.id).collect();
    ids[1..].sort();
    let renumber = |index: &mut NodeIndex| {
        *index = NodeIndex(ids.iter().position(|&id| *id == original[*index].id).unwrap() as u32);
    };
    let mut process = original.clone();
    for node in &mut process.nodes {
        node.line = 0;
        node.parent.iter_mut().for_each(renumber);
        node.listeners.sort_by_key(|listener| listener.event.is_for_user_task());
        match &mut node.kind {
            NodeKind::Boundary { attached_to, trigger, .. } => {
                renumber(attached_to);
                if let Trigger::Compensation { handler } = trigger {
                    renumber(handler);
                }
            }
            NodeKind::Throw(Thrown::Compensation(Some(activity)))
            | NodeKind::End(Thrown::Compensation(Some(activity))) => renumber(activity),
            _ => {}
        }
    }
    for flow in &mut process.flows {
        flow.line = 0;
        renumber(&mut flow.source);
        renumber(&mut flow.target);
    }
    process.nodes[1..].sort_by(|a, b| a.id.cmp(&b.id));
    // The sort is stable, so each node's outgoing flows keep their order, which has a meaning.
    process.flows.sort_by_key(|flow| flow.source);
    process.link();
    process
}

#[test]
fn a_written_file_reads_back_the_same() {
    for (count, (number, model)) in files().take(2000).enumerate() {
        let file = if count % 50 == 0 { model.xml_with_diagram() } else { model.xml().to_vec() };
        let read = xml::read(&file).unwrap_or_else(|refusal| panic!("case {number}: {refusal}"));
        assert_eq!(rules::check(&read), Ok(()), "case {number}");
        let [read, written] = [&read, &**model.definitions()]
            .map(|definitions| definitions.processes.iter().map(canonical).collect::<Vec<_>>());
        assert_eq!(read, written, "case {number}");
    }
}

fn overlaps(a: Bounds, b: Bounds) -> bool {
    a.x < b.right() && b.x < a.right() && a.y < b.bottom() && b.y < a.bottom()
}

fn holds(outer: Bounds, inner: Bounds) -> bool {
    outer.x <= inner.x
        && outer.y <= inner.y
        && inner.right() <= outer.right()
        && inner.bottom() <= outer.bottom()
}

fn stretch(a: Point, b: Point) -> Bounds {
    Bounds { x: a.x.min(b.x), y: a.y.min(b.y), width: (a.x - b.x).abs(), height: (a.y - b.y).abs() }
}

/// What is wrong with the drawing of a process.
fn blemishes(process: &Process, plane: &Plane) -> Vec<String> {
    let shape = |index: NodeIndex| {
        plane.shapes.iter().find(|shape| shape.element == process[index].id).unwrap()
    };
    let mut found = Vec::new();
    for (index, node) in process.indexed_nodes().skip(1) {
        let (own, scope) = (shape(index), node.parent.unwrap());
        if scope != NodeIndex::PROCESS && !holds(shape(scope).bounds, own.bounds) {
            found.push(format!("{} sticks out of its subprocess", node.id));
        }
        for &other in process[scope].children.iter().filter(|&&other| other != index) {
            let is_attached =
                node.boundaries.contains(&other) || process[other].boundaries.contains(&index);
            if overlaps(own.bounds, shape(other).bounds) != is_attached {
                found.push(format!("{} is placed wrongly against {}", node.id, process[other].id));
            }
            if own.label.is_some_and(|label| overlaps(label, shape(other).bounds)) {
                found.push(format!("the label of {} covers {}", node.id, process[other].id));
            }
        }
    }
    for flow in (0..process.flows.len() as u32).map(|index| &process[FlowIndex(index)]) {
        let corners = &plane.edges.iter().find(|edge| edge.element == flow.id).unwrap().waypoints;
        let ends = [(flow.source, corners[0]), (flow.target, corners[corners.len() - 1])];
        if !ends.iter().all(|&(node, end)| holds(shape(node).bounds, stretch(end, end))) {
            found.push(format!("{} does not touch its ends", flow.id));
        }
        for part in corners.windows(2).map(|pair| stretch(pair[0], pair[1])) {
            let beside = &process[process[flow.source].parent.unwrap()].children;
            if part.width * part.height > 0.0
                || beside.iter().any(|&node| overlaps(part, shape(node).bounds))
            {
                found.push(format!("{} slants, or crosses a shape", flow.id));
            }
        }
    }
    found
}

#[test]
fn a_diagram_is_tidy_and_repeatable() {
    for (number, model) in files().take(150) {
        let file = model.xml_with_diagram();
        assert_eq!(file, model.xml_with_diagram(), "case {number}");
        let planes = xml::read_diagram(&file).unwrap();
        assert_eq!(planes.len(), model.definitions().processes.len(), "case {number}");
        for (process, plane) in model.definitions().processes.iter().zip(&planes) {
            assert_eq!(blemishes(process, plane), [""; 0], "case {number}");
        }
    }
}

#[test]
#[ignore = "needs xmllint, TWINRUN_DATA and npm ci --prefix tools"]
fn the_public_data_schema_bpmn_moddle_and_camundas_linter_accept_them() {
    let count = env::var("TWINRUN_FILES").map_or(1000, |count| count.parse().unwrap());
    let schema =
        Path::new(&env::var("TWINRUN_DATA").expect("TWINRUN_DATA is set")).join("xsd/BPMN20.xsd");
    let folder = tempfile::tempdir().unwrap();
    let mut paths = Vec::new();
    for (number, model) in files().take(count) {
        paths.push(folder.path().join(format!("case_{number}_{}", model.name())));
        fs::write(paths.last().unwrap(), model.xml_with_diagram()).unwrap();
    }
    for paths in paths.chunks(1000) {
        let mut xmllint = Command::new("xmllint");
        let output = xmllint
            .args(["--nonet", "--noout", "--schema"])
            .arg(&schema)
            .args(paths)
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        let errors: Vec<_> = errors.lines().filter(|line| !line.ends_with(" validates")).collect();
        assert!(output.status.success(), "{}", errors.join("\n"));
    }
    let judge = concat!(env!("CARGO_MANIFEST_DIR"), "/../tools/judge-bpmn.js");
    let output = Command::new("node").arg(judge).arg(folder.path()).output().unwrap();
    let (complaints, errors) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(complaints == format!("{count} files read\n"), "{complaints}{errors}");
}

/// BPMN leaves these optional, but Zeebe refuses a file without them.
#[test]
fn the_bytes_that_are_deployed_have_what_zeebe_requires() {
    let mut counts = [0; 3];
    for (number, model) in files().take(300) {
        let text = str::from_utf8(model.xml()).unwrap();
        let tags: Vec<_> = text.split('<').collect();
        for (at, tag) in tags.iter().enumerate() {
            if tag.contains("EventDefinition") && !tag.starts_with('/') {
                counts[0] += 1;
                assert!(tag.contains(" id="), "case {number}: <{tag}");
            }
            if tag.starts_with("compensateEventDefinition") {
                counts[1] += 1;
                assert!(!tags[at - 1].contains("cancelActivity"), "case {number}: {text}");
            } else if tag.starts_with("eventBasedGateway") {
                counts[2] += 1;
                let inside = tags[at..].iter().take_while(|it| **it != "/eventBasedGateway>");
                let outgoing = inside.filter(|it| it.starts_with("outgoing>")).count();
                assert!(outgoing >= 2 && !tag.ends_with("/>"), "case {number}: {text}");
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 0), "{counts:?}");
}
