fn main() {
    lalrpop::process_src().expect("the grammar of replies is valid");
}
