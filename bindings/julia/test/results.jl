exact = emd(nothing, nothing, COST)
@test exact.plan isa SparseMatrixCSC && exact.plan ≈ [1 0 2; 1 2 0] / 6
@test all(exact.source_potential .+ exact.target_potential' .<= COST .+ 1e-12)
@test exact.iterations isa Int && exact.status === :ok
@test sinkhorn(X, Y).plan isa Matrix{Float64}
@test gw(Measure([0, 1, 5]), Measure([5, 0, 1])).matching == [2, 3, 1]
@test barycenter_1d(([0], [4]); measure_weights = [3, 1]).points ≈ [1;;]
@test emd([0 0], [3 4]; metric = :manhattan, power = 1).value == 7

@test emd([0 0], [3 4]; results = :source_gradient).source_gradient ≈ [-6 -8]
@test !hasproperty(emd(X, Y; results = ()), :plan)
@test_throws refused(:error_no_result, "`results`") exact.source_gradient
@test_throws refused(:error_name, "plan") emd(X, Y; results = (:plann,))

@test contains(repr("text/plain", exact), r"^Kantor emd: solved\n  value +2.5\n")
@test repr(exact) == "Kantor.Result(:emd, :ok, value = 2.5)"
@test repr(Solver(sinkhorn; epsilon = 0.5)) == "Solver(:sinkhorn; epsilon = 0.5)"
@test deserialize(IOBuffer(sprint(serialize, exact))).plan == exact.plan

@test Kantor.pairwise(emd, [[0], [1]], [[0], [1], [5]]; power = 1) == [0 1 5; 1 0 4]
@test size(Kantor.pairwise(emd, [X], [])) == (1, 0)
s = Solver(:emd)
values = @test_logs (:warn, r"left\[1\] as source and left\[2\]") Kantor.pairwise(s, [[0], [NaN]])
@test isnan(values[2, 1]) && result(s, :statuses) == [0 -1; -1 -1]

solve!(s, X, Y)
@test Kantor.apply!(zeros(9, 2), s, X; transpose = true) ≈ result(s, :plan)' * X
@test_throws refused(:error_shape, "12 x 9") result!(zeros(9, 12), s, :plan)
configure!(s; power = 1)
@test solve!(deepcopy(s), [0], [3]).value == 3
@test solve!(deserialize(IOBuffer(sprint(serialize, s))), [0], [3]).value == 3
@test solve!(configure!(s; power = nothing), [0], [3]).value == 9
close(s)
@test_throws refused(:error_input, "closed") solve!(s, X, Y)
