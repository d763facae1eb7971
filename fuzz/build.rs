fn main() {
    println!("cargo::rerun-if-changed=../tests/fuzz");
    cc::Build::new().file("../tests/fuzz/targets.c").include("../include").compile("targets");
}
