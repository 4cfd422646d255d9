//! The sample report: native modules with their procedures, and then M lines with theirs.
//!
//! Every percentage is of the total count, which includes waiting. Rows go by count, and ties by name.

use std::fmt::Display;
use std::io::{self, Write};

use console::Style;

use super::analysis::{Analysis, Group, Grouping};
use super::show::{counted, printable, ratio};
use super::{Screen, View};
use crate::profile::Profile;
use crate::profile::samples::{Place, Samples};

/// The report's switches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::Args)]
#[command(next_help_heading = "Samples")]
#[group(skip)]
pub struct Options {
    /// Halve the cutoffs, which are 1% for a module or a line and 0.1% for a procedure
    #[arg(short, long)]
    pub verbose: bool,
    /// Hide no module, line or procedure
    #[arg(short, long)]
    pub all: bool,
    /// List the program counters that were in no executable mapping
    #[arg(short, long)]
    pub debug: bool,
    /// Count inlined code under the symbol that encloses it, as perf does
    #[arg(long)]
    pub enclosing: bool,
}

/// A row is shown from one sample in this many.
const GROUP_CUTOFF: u128 = 100;
const PROCEDURE_CUTOFF: u128 = 1000;

struct Report<'a> {
    out: &'a mut dyn Write,
    samples: &'a Samples,
    options: Options,
    screen: Screen,
    total: u64,
}

pub fn write(analysis: &Analysis, view: &View, out: &mut dyn Write) -> io::Result<()> {
    let Some(samples) = &analysis.profile.samples else { return Ok(()) };
    let mut report = Report { out, samples, options: view.samples, screen: view.screen, total: samples.total() };
    let grouping = Grouping { samples, enclosing: view.samples.enclosing };
    let modules = grouping.modules();
    report.header(&analysis.title(), &modules)?;
    if report.total > 0 {
        report.modules(&modules, grouping.waiting())?;
    }
    report.bogus()?;
    if report.total > 0 {
        report.lines(&grouping.lines(), &analysis.profile)?;
    }
    Ok(())
}

impl Report<'_> {
    fn header(&mut self, command: &str, modules: &[Group<&str>]) -> io::Result<()> {
        let Samples { date, rate, bytes_allocated, lost, .. } = self.samples;
        let [elapsed, user, system] =
            [self.samples.elapsed, self.samples.user, self.samples.system].map(|time| time.as_secs_f64());
        let procedures = counted(modules.iter().map(|module| module.procedures.len() as u64).sum(), "procedure");
        let (total, modules) = (self.total, counted(modules.len() as u64, "module"));
        self.screen.line(self.out, &format!("Samples of {command} ({date})"), &Style::new().bold())?;
        self.line(format_args!(
            "{elapsed:.3} s elapsed, {bytes_allocated} bytes allocated, {user:.3} s user, {system:.3} s system"
        ))?;
        self.line(format_args!("{total} samples at {rate} Hz, in {modules} and {procedures}"))?;
        if *lost > 0 {
            self.line(format_args!("{lost} more lost: the process was off the CPU, or there was no room for them"))?;
        }
        Ok(())
    }

    fn modules(&mut self, modules: &[Group<&str>], waiting: u64) -> io::Result<()> {
        self.screen.heading(self.out, "Samples by native module")?;
        let samples = self.samples;
        self.list(modules, "module", |&name| match samples.modules.get(name) {
            Some(extent) => format!("{name}  start {:#x}, size {}", extent.start, extent.size),
            None => format!("{name}  inlined"),
        })?;
        match waiting {
            0 => Ok(()),
            waiting => self.row(0, waiting, Samples::WAITING),
        }
    }

    fn bogus(&mut self) -> io::Result<()> {
        let bogus = &self.samples.bogus;
        if bogus.is_empty() {
            return Ok(());
        }
        writeln!(self.out)?;
        for (address, count) in bogus.iter().filter(|_| self.options.debug) {
            match count {
                1 => writeln!(self.out, "{address:#x}")?,
                _ => writeln!(self.out, "{address:#x}({count})")?,
            }
        }
        writeln!(self.out, "{}, in no executable mapping", counted(sum(bogus.values().copied()), "bogus sample"))
    }

    fn lines(&mut self, lines: &[Group<(String, Option<&Place>)>], profile: &Profile) -> io::Result<()> {
        self.screen.heading(self.out, "Samples by M line")?;
        self.list(lines, "line", |(name, line)| match line.and_then(|line| source(profile, line)) {
            Some(text) => format!("{name}  {text}"),
            None => name.clone(),
        })
    }

    fn list<K>(&mut self, groups: &[Group<K>], noun: &str, title: impl Fn(&K) -> String) -> io::Result<()> {
        let (shown, hidden) = groups.split_at(groups.partition_point(|it| self.is_shown(it.count, GROUP_CUTOFF)));
        for Group { key, count, procedures } in shown {
            self.row(0, *count, title(key))?;
            let above_cutoff = procedures.partition_point(|&(_, count)| self.is_shown(count, PROCEDURE_CUTOFF));
            // A summary of one procedure would take as much room as the procedure.
            let (listed, skipped) =
                procedures.split_at(above_cutoff + usize::from(above_cutoff + 1 == procedures.len()));
            for (name, count) in listed {
                self.row(1, *count, name)?;
            }
            if !skipped.is_empty() {
                let count = sum(skipped.iter().map(|&(_, count)| count));
                self.row(1, count, format_args!("{} skipped", counted(skipped.len() as u64, "procedure")))?;
            }
        }
        if !hidden.is_empty() {
            let count = sum(hidden.iter().map(|group| group.count));
            self.row(0, count, format_args!("{} hidden", counted(hidden.len() as u64, noun)))?;
        }
        Ok(())
    }

    fn is_shown(&self, count: u64, cutoff: u128) -> bool {
        let cutoff = if self.options.verbose { 2 * cutoff } else { cutoff };
        self.options.all || count >= 2 && u128::from(count) * cutoff >= self.total.into()
    }

    fn row(&mut self, level: usize, count: u64, name: impl Display) -> io::Result<()> {
        let width = self.total.max(1).ilog10() as usize + 1 + 4 * level;
        let percent = ratio(count, self.total);
        self.line(format_args!("{count:width$} ({percent:.2}%): {name}"))
    }

    fn line(&mut self, text: impl Display) -> io::Result<()> {
        self.screen.line(self.out, &text.to_string(), &Style::new())
    }
}

fn source(profile: &Profile, place: &Place) -> Option<String> {
    let lines = &profile.routines.get(&place.routine)?.source;
    let found =
        lines.iter().find(|it| it.line.offset == place.offset && profile.label(it.line.label).name == place.label)?;
    Some(printable(found.text.trim_ascii()))
}

fn sum(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::samples::{Extent, Frame, Native, Procedure, Site};
    use crate::report::analysis::Measure;

    /// 1,000 samples, some on each side of each cutoff.
    const COUNTS: [(&str, &str, u64); 9] = [
        ("mvm::vm", "mvm::vm::step", 600),
        ("mvm::vm", "mvm::vm::rare", 1),
        ("lmdb", "mdb_put", 140),
        ("lmdb", "mdb_get", 140),
        ("lmdb", "mdb_del", 1),
        ("lmdb", "mdb_drop", 1),
        ("libc.so.6", "??", 10),
        ("mimalloc", "mi_free", 5),
        ("[vdso]", "time", 2),
    ];

    fn example() -> Samples {
        let mut samples = Samples { rate: 1000, date: "2027-01-01".into(), ..Samples::default() };
        samples.modules.extend(["lmdb", "libc.so.6"].map(|name| (name.into(), Extent { start: 0x1000, size: 64 })));
        for offset in [1, 2] {
            let place = Place { routine: "r".into(), label: "main".into(), offset };
            samples.frames.insert(Frame { caller: None, place });
        }
        for (module, name, count) in COUNTS {
            let (index, _) = samples.procedures.insert_full(Procedure { module: module.into(), name: name.into() });
            let native = Some(Native { inlined: index, enclosing: 0 });
            samples.add(Site { frame: Some(usize::from(module == "lmdb")), native }, count);
        }
        samples.add(Site { frame: Some(1), native: None }, 100);
        samples.bogus.extend([(0x20, 3), (0x10, 1)]);
        samples
    }

    fn report(samples: Samples, options: Options) -> String {
        let (profile, mut out) = (Profile { samples: Some(samples), ..Profile::default() }, Vec::new());
        let view = View { samples: options, ..View::default() };
        write(&Analysis::new(&profile, Measure::Elapsed), &view, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn rows_go_by_count_and_small_ones_are_summed_up() {
        let expected = "\
Samples of an M program (2027-01-01)
0.000 s elapsed, 0 bytes allocated, 0.000 s user, 0.000 s system
1000 samples at 1000 Hz, in 5 modules and 9 procedures

Samples by native module
 601 (60.10%): mvm::vm  inlined
     600 (60.00%): mvm::vm::step
       1 (0.10%): mvm::vm::rare
 282 (28.20%): lmdb  start 0x1000, size 64
     140 (14.00%): mdb_get
     140 (14.00%): mdb_put
       2 (0.20%): 2 procedures skipped
  10 (1.00%): libc.so.6  start 0x1000, size 64
      10 (1.00%): ??
   7 (0.70%): 2 modules hidden
 100 (10.00%): [waiting]

4 bogus samples, in no executable mapping

Samples by M line
 618 (61.80%): main+1^r
     600 (60.00%): mvm::vm::step
      10 (1.00%): ?? in libc.so.6
       5 (0.50%): mi_free in mimalloc
       2 (0.20%): time in [vdso]
       1 (0.10%): mvm::vm::rare
 382 (38.20%): main+2^r
     140 (14.00%): mdb_get in lmdb
     140 (14.00%): mdb_put in lmdb
     100 (10.00%): [waiting]
       2 (0.20%): 2 procedures skipped
";
        assert_eq!(report(example(), Options::default()), expected);
    }

    #[test]
    fn verbose_halves_the_cutoff_and_all_hides_nothing() {
        let verbose = Options { verbose: true, ..Options::default() };
        let text = report(example(), verbose);
        assert!(text.contains("5 (0.50%): mimalloc") && text.contains("2 (0.20%): 1 module hidden"), "{text}");
        let text = report(example(), Options { all: true, ..verbose });
        assert!(
            text.contains("1 (0.10%): mdb_drop") && !text.contains("hidden") && !text.contains("skipped"),
            "{text}"
        );
    }

    #[test]
    fn debug_lists_the_bogus_addresses() {
        let text = report(example(), Options { debug: true, ..Options::default() });
        assert!(text.contains("\n0x10\n0x20(3)\n4 bogus samples"), "{text}");
    }

    #[test]
    fn inlined_code_can_count_under_its_symbol() {
        let text = report(example(), Options { enclosing: true, ..Options::default() });
        assert!(text.contains("900 (90.00%): mvm::vm::step") && !text.contains("lmdb"), "{text}");
    }

    #[test]
    fn no_samples_give_the_header_alone() {
        assert_eq!(report(Samples::default(), Options::default()).lines().count(), 3);
    }
}
