@testset "every method has help" for name in Kantor.METHODS
    @test contains(
        Docs.meta(Kantor)[Docs.Binding(Kantor, name)].docs[Union{}].text[1], "`threads = 1`",
    )
end

if haskey(ENV, "KANTOR_WALK")
    lines = split.(readlines(ENV["KANTOR_WALK"]))
    @test Symbol.(first.(lines)) == collect(Kantor.METHODS)
    @testset "$name gives the value of C" for (name, verb, d, count, blocks, wanted) in lines
        pair = [Measure(x[:, 1:parse(Int, d)]; features = x[:, 1:parse(Int, d)]) for x in (X, Y)]
        blocks == "0" || (pair = [x[1:2, :] for x in (X, Y)])
        method = getglobal(Main, Symbol(name))
        options = Kantor.TABLE[findfirst(==(Symbol(name)), Kantor.METHODS)].options
        seed = isnothing(Kantor.find_row(options, :seed)) ? (;) : (; seed = 0)
        found = method((verb == "solve" ? pair : [pair[1:parse(Int, count)]])...; seed...)
        value = verb == "transform" ? sum(found.structure[2]) : found.value
        @test value ≈ parse(Float64, wanted) rtol = 1e-12
    end
else
    @info "Skipped the values of C: KANTOR_WALK is not set."
end

if haskey(ENV, "KANTOR_DATA")
    function image(number)
        lines = readlines(joinpath(ENV["KANTOR_DATA"], "dotmark/CauchyDensity/data32_$number.csv"))
        return Measure(
            Kantor.Grid((32, 32)); weights = stack(line -> parse.(Int, split(line, ",")), lines)
        )
    end
    @test emd(image(1001), image(1002); normalize = true).value ≈ 17.5019209668 rtol = 1e-10
else
    @info "Skipped DOTmark: KANTOR_DATA is not set."
end
