using Kantor: Grid, entries, plot, predict, pull, push, transitions

image(x) = Measure(Grid(size(x)); weights = x)
dot_at(i, j) = image([(row, column) == (i, j) for row in 1:5, column in 1:8])

@testset "values, masses and labels go along a plan" begin
    # The plan is [1 0 2; 1 2 0] / 6.
    exact = emd(nothing, nothing, COST)
    @test push(exact, [4, 10]) ≈ [7, 10, 4]
    @test push(exact, [3, 6]; average = false) ≈ [3, 4, 2]
    @test pull(exact, [3 0; 0 3; 6 0]) ≈ [5 0; 1 2]
    @test pull(exact, ["x", "y", missing]) == ["x", "y"]
    @test isequal(push(emd([0, 5], [0, 9]; mass = 0.5), [:x, :y]), [:x, missing])
    @test transitions(exact, [:p, :q], [1, 2, 1]).shares ≈ [1 0; 1/3 2/3]
    @test entries(exact).to == [1, 3, 1, 2] && entries(exact).mass ≈ [1, 2, 1, 2] / 6
    @test_throws refused(:error_shape, "2 points of the source") push(exact, 1:3)
end

@testset "a plan that was never formed carries the same" begin
    for solve in (
        (; more...) -> sinkhorn(image(X .+ 1), image(Y .+ 1); normalize = true, more...),
        (; more...) -> sinkhorn(X, Y; memory_limit = 0, more...),
        (; more...) -> lowrank(X, Y; seed = 1, more...),
    )
        plan = solve(; results = :plan).plan
        values = 1.0:size(plan, 1)
        @test push(solve(), values) ≈ plan' * values ./ sum(plan'; dims = 2) rtol = 1e-6
    end
end

@testset "images come back as images" begin
    @test interpolation([dot_at(1, 2), dot_at(4, 6)]).image[2:3, 4] == [0.5, 0.5]
    blend = barycenter([dot_at(1, 2), dot_at(3, 8)])
    @test Tuple(argmax(blend.weights)) == (2, 5)
    @test emd(Measure(blend.points; weights = blend.weights), image(blend.weights)).value == 0
    @test size(sinkhorn(dot_at(1, 1), image(X); normalize = true).target_potential) == size(X)
end

@testset "maps predict" begin
    moved = X .+ [1 2]
    for fitted in (emd(X, moved), gaussian(X, moved), barycentric_map([X, moved]))
        @test predict(fitted, [0.5 0.25]) ≈ [1.5 2.25]
    end
end

# As StaticArrays lays one out.
struct Static{N,T} <: AbstractVector{T}
    data::NTuple{N,T}
end
Base.size(::Static{N}) where {N} = (N,)
Base.getindex(x::Static, k::Int) = x.data[k]

@testset "points, precisions and costs as Julia holds them" begin
    wanted, tuples = emd(X, Y).value, Tuple.(eachrow(X))
    for points in (tuples, Static.(tuples), eachcol(permutedims(X)))
        @test emd(points, Y).value == wanted
        @test Base.mightalias(Kantor.lendable(points, string), points isa Slices ? parent(points) : points)
    end
    @test emd([(0, 0.5), (1, 0.5)], [(0, 1.5)]).value == 1.5
    @test emd([(0.0,), (2.0,)], [1]).value == 1
    single = sinkhorn(Float32.(X), Float32.(Y); results = (:plan, :source_gradient))
    @test single.value isa Float32 && single.plan isa Matrix{Float32}
    @test single.source_gradient ≈ sinkhorn(X, Y; results = :source_gradient).source_gradient rtol = 1e-5
    @test emd(Float32.(X), Y).value isa Float64
    @test emd(X, Y, (p, q) -> norm(p - q, Inf)).value ≈ emd(X, Y; metric = :chebyshev, power = 1).value
    @test emd(["a", "bcd"], ["ef"], (p, q) -> abs(length(p) - length(q))).value == 1
    @test_throws refused(:error_shape, "Measure(x)") gw(X, Y)
    @test_throws refused(:error_name, "\"epsilon\"") sinkhorn(X, Y; ε = 1)
    @test Kantor.pairwise(emd, [[0], [3]]; distance = true) ≈ [0 3; 3 0]
end

@testset "pictures" begin
    shapes(r, name) = count("<$name", plot(r).svg)
    exact = emd(X, Y)
    @test (shapes(exact, "circle"), shapes(exact, "path")) == (21, nnz(exact.plan))
    @test contains(plot(interpolation([dot_at(1, 2), dot_at(3, 8)])).svg, "x='4' y='1'")
    @test shapes(sinkhorn(dot_at(1, 1), dot_at(3, 8)), "path") == 1
    @test shapes(gdl([Measure(X), Measure(Y)]; atoms = 4), "g transform='translate") == 4
    @test shapes(emd(nothing, nothing, [abs(i - j) for i in 1:1000, j in 1:1000]), "rect x") == 128
    @test shapes(partition(kron(ones(4, 4), I(2)); clusters = 2), "rect x") == 32
    @test count("<circle", plot(exact, :source_potential).svg) == 12
end

let across = emd([(0, 178)], [(0, 179), (0, -177)]; metric = :great_circle_km)
    @test Kantor.predict(across, [(0, 178)]) ≈ [0 -179]
    mirrored = gw(Measure([0, 1, 3]), Measure([0, -1, -3]))
    @test Kantor.predict(mirrored, [1.4]) ≈ [-1;;]
    @test count("rgb(", sprint(show, "image/svg+xml", Kantor.plot(mirrored))) == 6
    @test_throws "periodic" Kantor.predict(emd([0.1], [0.9]; period = 1), [0.2])
end

@testset "a trace of mass carries no label" begin
    # The second target is light, but matched in full.
    source = Measure([0.0, 2]; weights = [1, 1.5])
    target = Measure([0, 0.1, 2, 10]; weights = [1, 1e-6, 1.5, 1])
    for relaxed in ((; mass = 2), (; source_penalty = 5, target_penalty = 5))
        found = sinkhorn(source, target; epsilon = 1, relaxed...)
        @test sum(found.plan[:, 4]) > 0
        @test isequal(push(found, [:a, :b]), [:a, :a, :b, missing])
    end
    @test isnan.(pull(sinkhorn([0, 2, 10], [0, 2]; epsilon = 1, mass = 0.6), 1:2)) == [0, 0, 1]
end
