@testset "every layout gives one answer" begin
    large = fill(NaN, 5, 9)
    large[5:-3:2, 1:4:9] = COST
    costs = (
        COST, Float32.(COST), Int.(COST), Rational.(COST), big.(COST), Matrix{Real}(COST),
        Matrix{Union{Missing,Float64}}(COST), Matrix{Union{Float32,Float64}}(COST),
        copy(COST')', transpose(copy(COST')), PermutedDimsArray(copy(COST'), (2, 1)),
        view(large, 5:-3:2, 1:4:9), view(copy(large')', 5:-3:2, 1:4:9), view(COST, [1, 2], :),
        view(cat(large, large; dims = 3), 5:-3:2, 1:4:9, 2), reshape(view(vec(COST), :), 2, 3),
        sparse(COST), sparse(COST')', SparseMatrixCSC{Float32,Int32}(COST), sparse(Int.(COST)),
    )
    @testset "$(typeof(cost))" for cost in costs
        @test emd([2, 4], fill(2.0f0, 3), cost).value ≈ 18
    end
    @test emd(1:3, 3:5).value ≈ 4
    @test emd([0.0, 1]', [2.0, 3]').value ≈ 8
    @test value_of(BitMatrix([1 0; 0 1])) == 0
    @test value_of(Symmetric([1.0 5; NaN 3])) ≈ 2
    @test value_of(sparse([1, 2], [1, 2], [1, 3])) ≈ 2
    @test gw(sparse([0 1; 1 0]), fill(0, 1, 1)).value ≈ 0.5
    @test gw(Kantor.Factored([1, 2]), fill(0, 1, 1)).value ≈ 6.25
    corner = Measure(Kantor.Grid((2, 3); spacing = (1, 10)); weights = [0 0 0; 0 0 1])
    @test emd(corner, [2 10]).value == 0
end

@testset "errors name the place, counting from 1" begin
    @test_throws refused(:error_input, "cost[2, 1] is missing") value_of([1 2; missing 4])
    @test_throws refused(:error_input, "cost[2, 1] is NaN") value_of([1 2; NaN 4])
    @test_throws refused(:error_input, "cost[1, 2] is missing") value_of(
        sparse([1, 1], [1, 2], [1.0, missing])
    )
    @test_throws refused(:error_input, "target.weights[3] is missing") emd(
        X, Measure(Y[1:3, :]; weights = [1, 1, missing]),
    )
    @test_throws refused(:error_input, "measures[2].points[1]") barycenter_1d([[1], ["a"]])
    @test_throws refused(:error_input, "source.points must be") emd(zeros(2, 2, 2), Y)
    @test_throws refused(:error_input, "collection") free_barycenter(X)
    @test_throws refused(:error_shape, "grid") Measure(Kantor.Grid((2, 3)); weights = ones(3, 2))
    @test_throws refused(:error_unbalanced, "normalize") emd([1, 1], [1, 1, 1], COST)
    @test_throws refused(:error_name, "epsilon") sinkhorn(X, Y; epsilom = 1)
    @test_throws refused(:error_name, "sinkhorn") Solver(:sinkorn)
    @test_throws refused(:error_option, "missing") sinkhorn(X, Y; epsilon = missing)
end

@testset "arrays that cannot be borrowed as they lie are converted" begin
    shifted = reshape(reinterpret(Float64, view(zeros(UInt8, 49), 2:49)), 2, 3) .= COST
    @test value_of(shifted) ≈ 2.5
    @test value_of(view(COST, big(1):big(2), :)) ≈ 2.5
    @test value_of(SparseMatrixCSC(2, 2, [1, 2, 3], [1, 2], Union{Float32,Float64}[1.0f0, 3.0])) ≈ 2
    for T in (Union{Missing,Int}, Any)
        @test graph(T[0 1; 1 0]).structure == graph([0 1; 1 0]).structure
    end
    @test gw_barycenter(Kantor.Factored([1, 2])).value ==
        gw_barycenter([Kantor.Factored([1, 2])]).value
end

@testset "a stored zero is a pair that is allowed" begin
    free = sparse([1, 2, 1, 2], [1, 2, 2, 1], [0, 0, 5, 5])
    flipped = PermutedDimsArray(free, (2, 1))
    for cost in (free', flipped, view(flipped, :, :), reshape(view(free, :, :), 2, 2))
        @test value_of(cost) == 0
    end
    @test value_of(sparsevec([1, 2], [0, 4])') ≈ 2
end

@testset "missing is named wherever it is" begin
    holed = sparse([1, 1], [1, 2], [1.0, missing])
    for cost in (holed', transpose(holed), PermutedDimsArray(holed, (2, 1)))
        @test_throws refused(:error_input, "cost[2, 1] is missing") value_of(cost)
    end
    @test_throws refused(:error_input, "structure[1, 2] is missing") graph([0 missing; 1 0])
    @test_throws refused(:error_input, "collection") free_barycenter(missing)
    @test_throws refused(:error_input, "origin[1] is missing") Kantor.Grid((2,); origin = missing)
    @test_throws refused(:error_input, "spacing[2] is missing") Kantor.Grid(
        (2, 2); spacing = (1, missing),
    )
    @test_throws refused(:error_option, "progress is missing") Solver(:emd; progress = missing)
end

@testset "an input may be its own output" begin
    s = Solver(:emd)
    solve!(s, 1:3, 3:-1:1)
    for form in (identity, adjoint, x -> PermutedDimsArray(x, (2, 1)), x -> view(x, 3:-1:1, :))
        out = rand(Xoshiro(1), 3, 3)
        wanted = result(s, :plan) * collect(form(out))
        @test Kantor.apply!(out, s, form(out)) ≈ wanted
    end
end

@testset "a reserved loop allocates nothing" begin
    function bytes(s, out, source, target, cost)
        reserve!(s, source, target, cost)
        step() = (
            solve!(s, source, target, cost); result!(out, s, :plan); Kantor.apply!(
                view(out, :, 1), s, view(Y, :, 1),
            )
        )
        step()
        return @allocated step()
    end
    cost, weights = rand(Xoshiro(1), 12, 9), fill(1 / 12, 12)
    tuples = tuple.(X[:, 1], X[:, 2])
    @testset "$method" for method in (emd, sinkhorn)
        s, out = Solver(method; threads = 1), zeros(9, 12)'
        @test bytes(s, out, X, Float32.(Y), nothing) == 0
        @test bytes(s, out, Measure(copy(X')'; weights), view(Y, 9:-1:1, :), nothing) == 0
        @test bytes(s, out, reinterpret(reshape, Float64, tuples)', Y, nothing) == 0
        @test bytes(s, out, weights, nothing, cost) == 0
        @test bytes(s, out, weights, nothing, sparse(cost)) == 0
        @test bytes(s, out, weights, nothing, sparse(cost')') == 0
    end
end

@testset "points that may lie either way" begin
    wide, moved = rand(2, 300), [3, 4]
    for ambiguous in (wide, Measure(wide))
        @test_throws r"eachcol.*eachrow" emd(ambiguous, eachcol(wide))
    end
    @test emd(eachcol(wide), eachcol(wide .+ moved)).value ≈ 25
    @test emd(collect.(eachcol(wide)), Measure(eachcol(wide .+ moved))).value ≈ 25
    @test emd(eachrow(wide), eachrow(wide .+ 1)).value ≈ 300
    @test emd(Measure(wide; weights = [0.5, 0.5]), eachrow(wide .+ 1)).value ≈ 300
end

@testset "an unset seed comes from Julia's generator" begin
    points, s = rand(20, 3), Solver(sliced)
    value() = solve!(s, points, 2 .* points).value
    first_two = map(_ -> (Random.seed!(1); (value(), value())), 1:2)
    @test first_two[1] == first_two[2] && allunique(first_two[1])
    configure!(s; seed = 5)
    @test value() == value()
end

@testset "prices and periods" begin
    two, one = Measure([0, 10]; weights = [1, 1]), Measure([1]; weights = [1])
    @test emd(two, one; source_price = 2).value == 3
    @test emd(two, one; source_price = [7, 4]).value == 5
    @test emd(Measure([0, 10]; weights = [1, 1], prices = 2), one).value == 3
    @test emd(Measure([0, 10]; prices = [7, 4]), Measure(Float64[])).value == 5.5
    @test emd([0], [3]; period = 4).value == 1
end
