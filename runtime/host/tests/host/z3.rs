use std::time::Duration;

use eutaxy_host::z3::{Z3, Z3Error};

const PATIENCE: Duration = Duration::from_secs(120);

/// Factors a product of two 64-bit primes, which takes Z3 far longer than any test waits.
const ENDLESS: &str = "(declare-const a (_ BitVec 64)) (declare-const b (_ BitVec 64))
    (assert (= (bvmul ((_ zero_extend 64) a) ((_ zero_extend 64) b)) (_ bv340282366920938460843936948965011886881 128)))
    (check-sat)";

fn z3() -> Z3 {
    Z3::locate().unwrap().expect("Z3 is installed; `cargo xtask setup` does that")
}

#[test]
fn state_lasts_until_a_reset_and_errors_are_text() {
    let mut z3 = z3();
    assert_eq!(z3.run("(declare-const x Int) (assert (= (* 2 x) 6))", PATIENCE).unwrap(), "");
    assert_eq!(z3.run("(check-sat) (get-value (x)) ; no newline", PATIENCE).unwrap(), "sat\n((x 3))\n");
    assert!(z3.run("(reset) (assert (= x 1))", PATIENCE).unwrap().starts_with("(error"));
    assert_eq!(z3.run("(assert false) (check-sat)", PATIENCE).unwrap(), "unsat\n");
}

#[test]
fn a_fresh_child_follows_a_timeout() {
    let mut z3 = z3();
    assert_eq!(z3.run(ENDLESS, Duration::from_millis(50)), Err(Z3Error::TimedOut));
    assert_eq!(z3.run("(check-sat)", PATIENCE).unwrap(), "sat\n");
}

#[test]
fn another_thread_cancels() {
    let mut z3 = z3();
    z3.run("", PATIENCE).unwrap();
    let canceller = z3.canceller();
    std::thread::spawn(move || canceller.cancel());
    assert_eq!(z3.run(ENDLESS, PATIENCE), Err(Z3Error::Killed));
    assert_eq!(z3.run("(check-sat)", PATIENCE).unwrap(), "sat\n");
}
