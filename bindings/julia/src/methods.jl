# A function for each row of the library's table of methods, with its help.

function option_choices(method::Symbol, row::Row)::Vector{Symbol}
    return map(0:row.choices-1) do k
        out = Ref{Cstring}()
        check(
            @ccall lib.kantor_option_choice(
                method::Cstring, row.name::Cstring, k::Int64, out::Ref{Cstring},
            )::Int32
        )
        Symbol(unsafe_string(out[]))
    end
end

function docstring((; row, options, results)::MethodInfo)::String
    prose(text) = replace(text, r"[_*\\\$]" => s"\\\0")
    shown(default) = default isa Float64 &&
        isinteger(default) ? (default < 1e18 ? Int(default) : Inf) : repr(default)
    function option_line(option)
        choices = join(("`$(repr(choice))`" for choice in option_choices(row.name, option)), ", ")
        line = "- `$(option.name) = $(shown(option.default))`: $(prose(option.help))"
        return isempty(choices) ? line : "$line One of $choices."
    end
    result_line(result) = "- `$(result.name)`: $(prose(result.help))"
    inputs = :solve in row.traits ? "source, target, cost = nothing" : "measures"
    return """
        $(row.name)($inputs; results, progress, options...) -> Kantor.Result

    $(prose(row.help)) See [`Measure`](@ref) for inputs, [`Kantor.Result`](@ref) for `results`, and
    [`Solver`](@ref) for `progress`. An early stop is a warning.

    # Options

    $(join(map(option_line, options), "\n"))

    # Results

    $(join(map(result_line, filter(result -> result.name !== :statuses, results)), "\n"))
    """
end

function solve_once(method::Symbol, source, target, cost; results = nothing, options...)::Result
    return with_solver(
        s -> Result(s, solve!(s, source, target, cost).status, results), method; options...,
    )
end

function run_once(method::Symbol, verb::Function, measures; results = nothing, options...)::Result
    return with_solver(s -> Result(s, verb(s, measures), results), method; options...)
end

for info in TABLE
    name, quoted = info.row.name, QuoteNode(info.row.name)
    if :solve in info.row.traits
        @eval $name(source, target, cost = nothing; options...)::Result =
            solve_once($quoted, source, target, cost; options...)
    else
        verb = :fit in info.row.traits ? fit! : transform!
        @eval $name(measures; options...)::Result = run_once($quoted, $verb, measures; options...)
    end
    @eval @doc $(docstring(info)) $name
    @eval export $name
end
