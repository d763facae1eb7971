graphs = [Measure(x; features = x) for x in (X, Y)]

@testset "a stored model goes on like the first" begin
    s = Solver(:gdl; atoms = 2, epochs = 3, learning_rate = 0.02)
    @test_throws refused(:error_model, "no model yet") Kantor.transform!(s, graphs)
    Random.seed!(1)
    Kantor.fit!(s, graphs)
    stream, saved = IOBuffer(), Kantor.save(s)
    serialize(stream, s)
    Random.seed!(1)
    fitted = gdl(graphs; atoms = 2, epochs = 3, learning_rate = 0.02)
    copies = (deserialize(seekstart(stream)), deepcopy(s), Solver(fitted))
    @test_throws refused(:error_model, "truncated") Kantor.load!(s, @view saved[1:99])
    foreach(solver -> Kantor.update!(solver, graphs), (s, copies...))
    @test Kantor.save(s) != saved
    @test all(solver -> Kantor.save(solver) == Kantor.save(s), copies)
    @test size.(result(s, :atom_features)) == [(11, 2), (11, 2)]
end

@testset "one sparse graph is partitioned" begin
    cliques = blockdiag(sparse(ones(4, 4)), sparse(ones(3, 3)))
    @test partition(cliques; clusters = 4).labels == [1, 1, 1, 1, 2, 2, 2]
end
