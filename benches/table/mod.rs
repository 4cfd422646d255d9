//! Prints a Markdown table a row at a time, as its figures are measured. The first column is text; the rest are figures.

pub struct Table {
    widths: Vec<usize>,
}

impl Table {
    /// Prints the head of a table whose first column will hold `names`.
    pub fn start<'a>(headings: &[String], names: impl Iterator<Item = &'a str>) -> Table {
        let mut widths: Vec<_> = headings.iter().map(|heading| heading.len().max(8)).collect();
        widths[0] = names.map(str::len).fold(widths[0], usize::max);
        let mut rules: Vec<_> = widths.iter().map(|width| "-".repeat(width - 1) + ":").collect();
        rules[0] = "-".repeat(widths[0]);
        let table = Table { widths };
        table.row(&headings[0], headings[1..].iter().cloned());
        table.row(&rules[0], rules[1..].iter().cloned());
        table
    }

    pub fn row(&self, name: &str, cells: impl IntoIterator<Item = String>) {
        print!("| {name:0$} |", self.widths[0]);
        for (cell, width) in cells.into_iter().zip(&self.widths[1..]) {
            print!(" {cell:>width$} |");
        }
        println!();
    }
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
