stopped = @test_logs (:warn, r"stopped early") sinkhorn(X, Y; max_iterations = 1)
@test stopped.status === :iteration_limit

@testset "a solve can be watched, and is explained" begin
    seen = []
    found = sinkhorn(X, Y; progress = now -> push!(seen, now))
    @test seen[1].phase in (:annealing, :sweeps) && seen[1].level >= 0
    @test seen[1].epsilon >= found.epsilon && isnan(seen[1].upper_bound)
    @test startswith(found.report, "dense kernel, 1 thread: setup")
    @test contains(repr("text/plain", found), found.report)
    @test_logs (:warn, r"raise max_iterations") sinkhorn(X, Y; epsilon = 0.001, max_iterations = 1)
end

@testset "progress" begin
    s = Solver(:sinkhorn; progress = report -> report.seconds < 0)
    @test solve!(s, X, Y).status === :cancelled
    @test_throws DomainError solve!(configure!(s; progress = _ -> throw(DomainError(1))), X, Y)
    @test_throws refused(:error_busy, "own progress") solve!(
        configure!(s; progress = _ -> close(s)), X, Y,
    )
    @test solve!(configure!(s; progress = _ -> (yield(); GC.gc(false))), X, Y).status === :ok
end

@testset "a long call draws, and can be interrupted" begin
    clouds = (rand(Xoshiro(1), 2000, 2), rand(Xoshiro(2), 2000, 2))
    s = Solver(:sliced; projections = 10^6, time_limit = 1.95, progress = true)
    mktemp() do path, file
        redirect_stderr(() -> solve!(s, clouds...), file)
        close(file)
        @test contains(read(path, String), r"sliced: \d+ iterations, \d s")
    end
    Base.exit_on_sigint(false)
    configure!(s; projections = 10^7, time_limit = 60, progress = nothing)
    run(`sh -c "sleep 0.5; kill -INT $(getpid())"`; wait = false)
    @test_throws InterruptException solve!(s, clouds...)
    @test result(s, :iterations) < 10^7
    @test solve!(configure!(s; projections = 2), clouds...).status === :ok
end

@testset "an interrupt on top of an exception leaves nothing for the next call" begin
    function report(_)
        @ccall kill(getpid()::Cint, 2::Cint)::Cint
        Libc.systemsleep(0.3)
        error("stale")
    end
    s = Solver(:sinkhorn; progress = report)
    @test_throws InterruptException solve!(s, X, Y)
    @test solve!(configure!(s; progress = nothing), X, Y).status === :ok
end

@testset "a depot can move after the package is precompiled" begin
    mktempdir() do folder
        function output_in(depot)
            project = joinpath(depot, "dev", "Kantor")
            code = "using Kantor; show(Solver(:emd))"
            command = `$(Base.julia_cmd()) --project=$project -e $code`
            return read(addenv(command, "JULIA_DEPOT_PATH" => "$depot:"), String)
        end
        before, after = joinpath.(folder, ("before", "after"))
        root, package = dirname(Base.active_project()), joinpath(before, "dev", "Kantor")
        foreach(part -> mkpath(joinpath(package, part)), ("bindings", "src"))
        for part in ("Project.toml", "deps", "src/Kantor.jl", "bindings/julia")
            cp(joinpath(root, part), joinpath(package, part))
        end
        @test output_in(before) == "Solver(:emd)"
        @test output_in(mv(before, after)) == "Solver(:emd)"
    end
end

@testset "tasks" begin
    shared = Solver(:emd; progress = _ -> yield())
    tasks = map(1:200) do shift
        Threads.@spawn begin
            shift % 50 == 0 && GC.gc()
            own = solve!(Solver(:emd), X, X .+ shift).value
            lock(
                () -> (solve!(shared, X, X .+ shift); yield(); (own, result(shared, :value))),
                shared,
            )
        end
    end
    @test all(all(values .≈ 2shift^2) for (shift, values) in enumerate(fetch.(tasks)))
end

@testset "devices are listed, and one that is absent is an error" begin
    @test Kantor.devices(:cpu) == ["cpu"]
    @test_throws "option device" sinkhorn(X, Y; device = :opencl, device_index = 99)
end
