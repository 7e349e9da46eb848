// Each benchmark uses some of it.
#![allow(dead_code)]

use std::time::{Duration, Instant};

pub fn heading(title: &str) {
    println!("\n{title:<40}{:>10}{:>10}", "median", "p99");
}

/// Calls `call` with 0, 1, 2 and so on, one after another, and prints how long it takes.
pub async fn time<T, E>(name: &str, samples: usize, call: impl AsyncFn(usize) -> Result<T, E>) -> Result<Vec<T>, E> {
    let (mut times, mut answers) = (Vec::new(), Vec::new());
    for index in 0..samples {
        let start = Instant::now();
        answers.push(call(index).await?);
        times.push(start.elapsed());
    }
    report(name, times);
    Ok(answers)
}

/// In milliseconds.
pub fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort();
    times[times.len() * percent / 100].as_secs_f64() * 1000.0
}

pub fn report(name: &str, mut times: Vec<Duration>) {
    let tail = if times.len() > 1 { format!("{:>7.2} ms", percentile(&mut times, 99)) } else { String::new() };
    println!("{name:<40}{:>7.2} ms{tail}", percentile(&mut times, 50));
}
