//! What holds for any profile at all. The reports of real runs are tested through the command.

use clap::ValueEnum;
use fastrand::Rng;

use super::analysis::{Analysis, Measure, Natives};
use super::compare::{By, Comparison};
use super::*;
use crate::profile::tests::{collected, generated, nodes_of};
use crate::profile::{Cost, Detail, Edge, Entry, Profile};

fn rendered(analysis: &Analysis, format: Format) -> Vec<u8> {
    let mut out = Vec::new();
    format.write(analysis, &View::default(), &mut out).unwrap();
    out
}

fn render_everything(profile: &Profile, other: &Profile) {
    let (analysis, out) = (Analysis::new(profile, Measure::Elapsed), &mut io::sink());
    for &format in Format::value_variants().iter().filter(|format| format.check(&analysis, &View::default()).is_ok()) {
        rendered(&analysis, format);
    }
    calls(&analysis, &View::default(), out).unwrap();
    annotate(&analysis, &analysis.routines(), Screen::default(), out).unwrap();
    let comparison = Comparison::new(&Analysis::new(other, Measure::Elapsed), &analysis, By::Time).unwrap();
    diff(&comparison, None, Screen::default(), out).unwrap();
}

#[test]
fn times_add_up_whichever_way_they_are_cut() {
    for seed in 0..30 {
        let profile = generated(seed, 200);
        let analysis = Analysis::new(&profile, Measure::Elapsed);
        let (labels, calls) = (analysis.labels(), analysis.calls());
        assert_eq!(labels.iter().map(|row| row.own).sum::<Cost>(), analysis.total);
        assert_eq!(analysis.hot_lines().iter().map(|row| row.own).sum::<Cost>(), analysis.total);
        let stacks = analysis.stacks(Natives::Shown, |_| true);
        assert_eq!(stacks.frames.iter().map(|frame| frame.own).sum::<Cost>(), analysis.total);
        for row in labels {
            let as_root = analysis.as_root(row.id).unwrap_or_default().1;
            assert_eq!(row.inclusive, row.own + calls.callees(row.id).map(|call| call.in_caller).sum());
            assert_eq!(row.inclusive, as_root + calls.callers(row.id).map(|call| call.in_callee).sum());
            assert_eq!(row.inclusive, analysis.stacks(Natives::Shown, |label| label == row.id).total);
        }
    }
}

#[test]
fn a_report_does_not_depend_on_how_labels_were_numbered() {
    let profile = generated(1, 300);
    let read = collected(&nodes_of(&profile, Detail::Full)).unwrap().unwrap();
    let [before, after] = [&profile, &read].map(|profile| Analysis::new(profile, Measure::Elapsed));
    for &format in Format::value_variants() {
        assert!(rendered(&before, format) == rendered(&after, format), "{format:?}");
    }
}

#[test]
fn a_deep_stack_is_cut_and_keeps_its_time() {
    let profile = chain(1000, 1);
    let analysis = Analysis::new(&profile, Measure::Elapsed);
    let folded = String::from_utf8(rendered(&analysis, Format::Folded)).unwrap();
    let weights = folded.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap());
    assert_eq!((folded.lines().count(), weights.sum()), (DEEPEST_LISTED, 1000));
    assert_eq!(Format::Folded.remarks(&analysis).len(), 1);
}

/// A tree of one path, on which every `step`th label takes a microsecond.
fn chain(length: usize, step: usize) -> Profile {
    let (mut profile, mut from) = (Profile::default(), None);
    for depth in 1..=length {
        let line = profile.intern_line("deep", &format!("l{depth}"), 0);
        let (id, node) = profile.tree.intern(Edge { from, label: line.label, entry: Entry::Call });
        node.lines.extend((depth % step == 0).then_some((line, Cost::waiting(1000))));
        from = Some((id, line));
    }
    profile
}

#[test]
fn a_stack_of_ten_thousand_labels_needs_no_deep_recursion() {
    let profile = chain(10_000, 2500);
    let render = move || render_everything(&profile, &profile);
    std::thread::Builder::new().stack_size(1 << 20).spawn(render).unwrap().join().unwrap();
}

#[test]
fn no_damage_to_a_profile_causes_a_panic() {
    const FIELDS: [&str; 8] = ["", "0", "1", "2", "-1", "4294967295", "18446744073709551615", "1+1"];
    let whole = generated(2, 25);
    let (nodes, mut random) = (nodes_of(&whole, Detail::Full), Rng::with_seed(6));
    for _ in 0..300 {
        let mut nodes = nodes.clone();
        for _ in 0..random.usize(1..4) {
            let index = random.usize(..nodes.len());
            let (subscripts, value) = &mut nodes[index];
            let mut text = value.to_string();
            let digits: Vec<_> = text.match_indices(|it: char| it.is_ascii_digit()).map(|(at, _)| at).collect();
            match (random.choice(digits), FIELDS[random.usize(..FIELDS.len())]) {
                (Some(at), field) if random.u8(..4) > 0 => text.replace_range(at..=at, field),
                (_, field) => *random.choice(subscripts).unwrap() = field.into(),
            }
            *value = text.into();
        }
        if let Ok(Some(mut profile)) = collected(&nodes) {
            profile.merge(&profile.clone());
            render_everything(&profile, &whole);
        }
    }
}
