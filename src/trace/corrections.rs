//! Two corrections to the times as they were measured: for hot lines that no tick found, and for the hooks' own cost.

use super::calibration::HookCosts;
use super::timeline::Position;
use super::{TIMED_VISITS, Tracer};
use crate::compile::op::LineId;
use crate::profile::{Cost, Map};
use crate::vm::Program;

/// A line keeps this share of its time at least: neither correction is exact enough to say that it cost nothing.
const KEPT: f64 = 0.2;

type Costs = Map<Position, Cost>;

impl Tracer {
    /// Corrects `costs`, and gives the CPU time that it took off for the hooks.
    pub(super) fn correct(&self, program: &Program, costs: &mut Costs) -> u64 {
        let hook = HookCosts::measure();
        self.smooth(costs, hook.lap);
        let (overheads, totals) = (self.overheads(program, &hook), self.by_line(costs));
        let mut subtracted = 0;
        for (position, cost) in costs {
            let (overhead, total) = (overheads[position.line as usize], totals[position.line as usize].cpu().max(1));
            let part = cost.scaled((overhead / total as f64).min(1.0 - KEPT));
            // Time that was spent waiting stays whole.
            *cost = *cost - Cost { elapsed: part.cpu().min(part.elapsed), ..part };
            subtracted += part.cpu();
        }
        subtracted
    }

    fn by_line(&self, costs: &Costs) -> Vec<Cost> {
        let mut totals = vec![Cost::default(); self.lines.len()];
        costs.iter().for_each(|(position, &cost)| totals[position.line as usize] += cost);
        totals
    }

    /// Ticks give nothing to a hot line that is too brief to be found, and too much to those that they found by luck.
    /// So each line that they missed gets what its timed visits suggest, up to a tick's worth. That is paid for by
    /// the pool that no tick has claimed, and by an equal part of a tick from each line that they found.
    fn smooth(&self, costs: &mut Costs, lap: f64) {
        let (totals, ticked, pool) = (self.by_line(costs), &self.timeline.ticked, self.timeline.pool);
        let (found, ticks) = ticked.values().fold((0, 0), |sum, line| (sum.0 + line.0, sum.1 + line.1));
        let tick = (found + pool.elapsed) as f64 / ticks.max(1) as f64;
        let suggested = |line: usize| {
            let mean = (totals[line].cpu() as f64 / f64::from(TIMED_VISITS) - lap).max(1.0);
            let untimed = self.lines[line].count.saturating_sub(TIMED_VISITS.into()).max(1);
            let was_missed = self.lines[line].timed_visits == TIMED_VISITS && !ticked.contains_key(&(line as LineId));
            if was_missed { (mean * untimed as f64).min(tick) } else { 0.0 }
        };
        let wants: Vec<f64> = (0..self.lines.len()).map(suggested).collect();
        let wanted: f64 = wants.iter().sum();
        let discount = ((wanted - pool.elapsed as f64) / ticked.len().max(1) as f64).clamp(0.0, tick * (1.0 - KEPT));

        let mut fund = pool;
        for (position, cost) in costs.iter_mut() {
            if let Some(&(elapsed, _)) = ticked.get(&position.line) {
                let given = discount.min(elapsed as f64 * (1.0 - KEPT));
                let part = cost.scaled(given / totals[position.line as usize].elapsed.max(1) as f64);
                (*cost, fund) = (*cost - part, fund + part);
            }
        }
        // What the missed lines do not need goes back to those that were found, by their time.
        let needed = if found == 0 { 1.0 } else { (wanted / fund.elapsed.max(1) as f64).min(1.0) };
        for (position, cost) in costs.iter_mut() {
            let share = match ticked.get(&position.line) {
                Some(&(elapsed, _)) => (1.0 - needed) * elapsed as f64 / found.max(1) as f64,
                None => needed * wants[position.line as usize] / wanted.max(1.0),
            };
            *cost += fund.scaled(share * cost.elapsed as f64 / totals[position.line as usize].elapsed.max(1) as f64);
        }
    }

    /// Nanoseconds, by line.
    fn overheads(&self, program: &Program, hook: &HookCosts) -> Vec<f64> {
        let own = |id: usize| {
            let (line, details, (routine, index)) = (&self.lines[id], &self.details[id], program.locate(id as LineId));
            let branches = routine.lines[index].branches.clone().flat_map(|branch| self.branches[branch as usize]);
            line.count as f64 * hook.line
                + f64::from(line.timed_visits) * hook.lap
                + branches.sum::<u64>() as f64 * hook.branch
                + details.passes(&self.passes).sum::<u64>() as f64 * hook.pass
                + details.lookups() as f64 * hook.lookup
        };
        let mut overheads: Vec<f64> = (0..self.lines.len()).map(own).collect();
        // A call's hooks run just after the line changes: the first in the callee, and the second in the caller.
        for (edge, &(to, count)) in &self.tree.edges {
            for line in [edge.site(), self.tree.label(to)] {
                overheads[line as usize] += count as f64 * hook.call / 2.0;
            }
            // An untraced call skips the start of its first line altogether, which costs about as much as the hook.
            overheads[self.tree.label(to) as usize] += count as f64 * hook.line;
        }
        overheads
    }
}
