# Puts the library beside this file: the one that KANTOR_LIBRARY names, or else a new build.

using LibGit2, Pkg

# Pkg keeps only this subdirectory of a repository, so the rest is fetched again.
function core_source()::String
    checkout = normpath(@__DIR__, "..", "..", "..")
    isfile(checkout, "include", "kantor.h") && return checkout
    package = only(filter(p -> p.name == "Kantor", collect(values(Pkg.dependencies()))))
    clone = mktempdir()
    close(LibGit2.clone(package.git_source, clone))
    LibGit2.with(GitRepo(clone)) do repository
        branch = LibGit2.lookup_branch(repository, "origin/$(package.git_revision)", true)
        wanted = isnothing(branch) ? package.git_revision : LibGit2.name(branch)
        commit = LibGit2.peel(LibGit2.GitCommit, LibGit2.GitObject(repository, wanted))
        LibGit2.checkout!(repository, string(LibGit2.GitHash(commit)))
    end
    return clone
end

function build()::String
    cargo = Sys.which("cargo")
    isnothing(cargo) && error("Kantor needs cargo on the PATH, or libkantor.so in KANTOR_LIBRARY")
    target = get(mktempdir, ENV, "CARGO_TARGET_DIR")
    run(Cmd(`$cargo build --release --locked --target-dir $(abspath(target))`; dir = core_source()))
    return joinpath(target, "release", "libkantor.so")
end

cp(
    get(build, ENV, "KANTOR_LIBRARY"), joinpath(@__DIR__, "libkantor.so"); force = true,
    follow_symlinks = true,
)
