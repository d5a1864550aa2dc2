fn main() {
    lalrpop::process_src().expect("the IR grammar is valid");
}
