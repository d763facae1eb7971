# Puts the library of the Julia package beside this file: the one that KANTOR_LIBRARY names, or else
# a new build. The package is the whole repository, so that its tree fixes the core's.

function build()::String
    cargo = Sys.which("cargo")
    isnothing(cargo) && error("Kantor needs cargo on the PATH, or libkantor.so in KANTOR_LIBRARY")
    target = abspath(get(mktempdir, ENV, "CARGO_TARGET_DIR"))
    run(Cmd(`$cargo build --release --locked --target-dir $target`; dir = dirname(@__DIR__)))
    return joinpath(target, "release", "libkantor.so")
end

cp(
    get(build, ENV, "KANTOR_LIBRARY"), joinpath(@__DIR__, "libkantor.so"); force = true,
    follow_symlinks = true,
)
