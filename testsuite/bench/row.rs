//! A line of the benchmark's table.

use std::time::Instant;

/// What is measured, our figure, the baseline's, how many times better ours is, and the goal.
pub struct Row([String; 5]);

impl Row {
    /// A figure with nothing to compare it to.
    pub fn figure(name: &str, ours: impl ToString) -> Row {
        Row([name.to_owned(), ours.to_string(), String::new(), String::new(), String::new()])
    }

    /// More is better, as with a rate. `goal` is the ratio to reach.
    pub fn higher(name: &str, unit: &str, ours: f64, baseline: f64, goal: Option<f64>) -> Row {
        Row::compared(name, unit, [ours, baseline], ours / baseline, goal)
    }

    /// Less is better, as with a time.
    pub fn lower(name: &str, unit: &str, ours: f64, baseline: f64, goal: Option<f64>) -> Row {
        Row::compared(name, unit, [ours, baseline], baseline / ours, goal)
    }

    /// Sets the goal's column in words, for a goal that is no ratio.
    pub fn goal(mut self, goal: &str, met: bool) -> Row {
        self.0[4] = format!("{goal}: {}", if met { "met" } else { "MISSED" });
        self
    }

    fn compared(name: &str, unit: &str, figures: [f64; 2], ratio: f64, goal: Option<f64>) -> Row {
        let [ours, baseline] = figures.map(|figure| format!("{} {unit}", round(figure)));
        let row = Row([name.to_owned(), ours, baseline, format!("{ratio:.1}x"), String::new()]);
        match goal {
            Some(goal) => row.goal(&format!("{goal}x"), ratio >= goal),
            None => row,
        }
    }
}

/// The median wall time of `count` calls, in milliseconds.
pub fn median_ms(count: usize, mut work: impl FnMut()) -> f64 {
    median((0..count).map(|_| {
        let started = Instant::now();
        work();
        started.elapsed().as_secs_f64() * 1000.0
    }))
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// In Markdown, with the columns aligned for a terminal too.
pub fn table(rows: &[Row]) -> String {
    let header = Row(["Measure", "Eutaxy", "Baseline", "Ratio", "Goal"].map(String::from));
    let width =
        |column: usize| rows.iter().chain([&header]).map(|row| row.0[column].chars().count()).max().unwrap_or(0);
    let rule = Row(std::array::from_fn(|column| "-".repeat(width(column))));
    let line = |row: &Row| {
        let cells = row.0.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column)));
        format!("| {} |\n", cells.collect::<Vec<_>>().join(" | "))
    };
    [&header, &rule].into_iter().chain(rows).map(line).collect()
}

fn round(figure: f64) -> String {
    let decimals = if figure >= 100.0 || figure.fract() == 0.0 {
        0
    } else if figure >= 10.0 {
        1
    } else {
        2
    };
    format!("{figure:.decimals$}")
}
