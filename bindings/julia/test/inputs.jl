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
    @testset "$method" for method in (emd, sinkhorn)
        s, out = Solver(method; threads = 1), zeros(9, 12)'
        @test bytes(s, out, X, Float32.(Y), nothing) == 0
        @test bytes(s, out, Measure(copy(X')'; weights), view(Y, 9:-1:1, :), nothing) == 0
        @test bytes(s, out, weights, nothing, cost) == 0
        @test bytes(s, out, weights, nothing, sparse(cost)) == 0
        @test bytes(s, out, weights, nothing, sparse(cost')') == 0
    end
end
