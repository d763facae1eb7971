# Reading results.

const STORAGES = (:dense, :sparse, :computed)

# Each of these gives a status, and what it read.
function read_storage(s::Solver, name::Symbol, index::Integer)::Tuple{Int32,Symbol}
    out = Ref{Int32}(1)
    status = @ccall lib.kantor_get_storage(
        s::Ptr{Cvoid}, name::Cstring, index::Int64, out::Ref{Int32},
    )::Int32
    return status, get(STORAGES, out[], :computed)
end

function read_number(s::Solver, name::Symbol)::Tuple{Int32,Float64}
    out = Ref(NaN)
    return @ccall(
        lib.kantor_get_real(s::Ptr{Cvoid}, name::Cstring, out::Ref{Float64})::Int32
    ), out[]
end

checked(s::Solver, (status, value)::Tuple{Int32,Any}) = (check(status, s); value)

function result_size(s::Solver, name::Symbol, index::Integer)::Tuple{Int,Int}
    rows, cols = Ref{Int64}(), Ref{Int64}()
    check(
        @ccall(
            lib.kantor_get_shape(
                s::Ptr{Cvoid}, name::Cstring, index::Int64, rows::Ref{Int64}, cols::Ref{Int64},
            )::Int32
        ), s,
    )
    return rows[], cols[]
end

function output_layout(out::AbstractVecOrMat{Float64})::NTuple{4,Int64}
    return is_strided(out) ? layout(out) : throw(
        KantorError(:error_input, "out must be a strided array")
    )
end

"""
    result!(out, solver, name, index = 1) -> out

Copies an array result into a strided `Float64` array of its size, and allocates nothing. Into a
`Float32` array, it goes through a new one.
"""
function result!(out::AbstractVecOrMat{Float64}, s::Solver, name::Symbol, index::Integer = 1)
    rows, cols, down, across = output_layout(out)
    @lock s.turn check(@long_call(lib.kantor_get_matrix(
        s::Ptr{Cvoid}, name::Cstring, index::Int64, out::Ptr{Float64}, rows::Int64, cols::Int64,
        down::Int64, across::Int64,
    )::Int32), s)
    return out
end

result!(out::AbstractVecOrMat{Float32}, s::Solver, name::Symbol, index::Integer = 1) =
    copyto!(out, result!(Array{Float64}(undef, size(out)), s, name, index))

as_given(s::Solver, x) = s.is_single ? Float32.(x) : x

# `Base.mightalias` does not see through a `PermutedDimsArray`, so it is given what lies beneath.
unpermuted(x::AbstractArray) = x
unpermuted(x::PermutedDimsArray) = unpermuted(parent(x))
function unpermuted(x::Union{Flipped{AbstractArray},SubArray})
    beneath = unpermuted(parent(x))
    return typeof(beneath) === typeof(parent(x)) ? x : beneath
end

"""
    Kantor.apply!(out, solver, x; transpose = false) -> out

`out = plan * x`, or `plan' * x`, without forming the plan.
"""
function apply!(
    out::AbstractVecOrMat{Float64}, s::Solver, x::AbstractVecOrMat; transpose::Bool = false,
)
    held = lendable(x, () -> "x")
    Base.mightalias(unpermuted(out), unpermuted(held)) || return multiply!(out, s, held, transpose)
    return multiply!(out, s, converted(held, () -> "x"), transpose)
end

function multiply!(out::AbstractVecOrMat{Float64}, s::Solver, held, transpose::Bool)
    rows, cols, down, across = output_layout(out)
    GC.@preserve held @lock s.turn check(@long_call(lib.kantor_apply(
        s::Ptr{Cvoid}, :plan::Cstring, 1::Int64, transpose::Int32, raw(held)::Ref{RawMatrix},
        out::Ptr{Float64}, rows::Int64, cols::Int64, down::Int64, across::Int64,
    )::Int32), s)
    return out
end

function read_sparse(s::Solver, name::Symbol, index::Integer)::SparseMatrixCSC{Float64,Int64}
    count = Ref{Int64}(0)
    triplets(rows, cols, values) = check(@ccall(lib.kantor_get_triplets(
        s::Ptr{Cvoid}, name::Cstring, index::Int64, rows::Ptr{Int64}, cols::Ptr{Int64},
        values::Ptr{Float64},
        count[]::Int64, count::Ref{Int64},
    )::Int32), s)
    triplets(C_NULL, C_NULL, C_NULL)
    entries = map(T -> Vector{T}(undef, count[]), (Int64, Int64, Float64))
    triplets(entries...)
    return sparse(entries..., result_size(s, name, index)...)
end

function read_array(s::Solver, row::Row, index::Integer)::AbstractVecOrMat
    checked(s, read_storage(s, row.name, index)) === :sparse &&
        return as_given(s, read_sparse(s, row.name, index))
    rows, cols = result_size(s, row.name, index)
    out = :vector in row.traits ? Vector{Float64}(undef, rows) : Matrix{Float64}(undef, rows, cols)
    result!(out, s, row.name, index)
    return :whole in row.traits ? Int.(out) : as_given(s, out)
end

"""
    result(solver, name)

A result of the last call: a number, an array, or a vector of arrays for a list. Indices count from
1, and a plan that is held sparse is a `SparseMatrixCSC`. Real numbers are `Float32` if all the
floats among the inputs were.
"""
function result(s::Solver, name::Symbol)
    row = find_row(s.info.results, name)
    @lock s.turn if isnothing(row) || row.type !== :matrix
        number = checked(s, read_number(s, name))
        row.type === :int ? Int(number) : as_given(s, number)
    elseif :list in row.traits
        indices = Iterators.takewhile(
            k -> first(read_storage(s, name, k)) != NO_RESULT, Iterators.countfrom(),
        )
        [read_array(s, row, k) for k in indices]
    else
        read_array(s, row, 1)
    end
end

"""
What a method's function returns. Its properties are `status` and the results, as [`result`](@ref)
gives them. By default these are the numbers, and the arrays that the solver holds. Gradients, and
plans that were never formed, are computed on demand: the keyword `results` names the arrays to
return in place of the default, and `()` is none. A fitted model's bytes are `model`, and
[`Kantor.report`](@ref) is `report`.

On a [`Kantor.Grid`](@ref), the potentials, the gradients by the weights, the `weights` of
`barycenter` and the `image` of `interpolation` are arrays of its size.
"""
struct Result
    method::Symbol
    fields::Vector{Pair{Symbol,Any}}
end

function is_usual(s::Solver, row::Row, wants_arrays::Bool)::Bool
    row.type === :matrix || return first(read_number(s, row.name)) == 0
    wants_arrays || return false
    status, storage = read_storage(s, row.name, 1)
    return status == 0 && storage !== :computed
end

# What a result keeps of its inputs: their points, for pictures and predictions, their weights if
# mass may stay behind, and the whole problem if its plan was never formed.
struct Kept
    measures::Vector{Measure}
    problem::Union{Nothing,NamedTuple}
    metric::Union{Nothing,Symbol}
    is_periodic::Bool
    is_relaxed::Bool
end

kept(r::Result)::Kept = get(Dict(getfield(r, :fields)), :_kept, Kept([], nothing, nothing, false, false))
shown_fields(r::Result) = filter(field -> first(field) !== :_kept, getfield(r, :fields))

image_size(x::Measure)::Tuple = x.points isa Grid ? Tuple(reverse(x.points.counts)) : ()

function shaped(s::Solver, name::Symbol, measures::Vector{Measure})
    x, text = result(s, name), String(name)
    is_by_point = name === :image || endswith(text, r"_potential|_weight_gradient") ||
        (name === :weights && s.info.row.name === :barycenter && !haskey(s.options, :support))
    size = is_by_point ? image_size(measures[startswith(text, "target") ? end : 1]) : ()
    return length(size) > 1 && prod(size) == length(x) ? reshape(x, size) : x
end

function Result(s::Solver, status::Symbol, wanted, measures::Vector{Measure}, problem = nothing)
    warn_unless_ok(s, status)
    names = Symbol[row.name for row in s.info.results if is_usual(s, row, isnothing(wanted))]
    union!(names, wanted isa Symbol ? (wanted,) : map(Symbol, something(wanted, ())))
    fields = Pair{Symbol,Any}[:status => status, (name => shaped(s, name, measures) for name in names)...]
    push!(fields, :report => report(s))
    has_model(s) && push!(fields, :model => save(s))
    is_unformed = :plan ∉ names && read_storage(s, :plan, 1) == (0, :computed)
    is_relaxed = any(name -> isfinite(get(s.options, name, Inf)), (:mass, :source_penalty, :target_penalty))
    outline(x) = Measure(x.points isa Grid || is_relaxed ? x.weights : nothing, x.points,
        s.info.row.name === :partition ? x.structure : nothing, nothing, nothing)
    shown = !has_model(s) ? measures : s.info.row.name === :barycentric_map ? measures[1:1] : []
    metric = haskey(s.options, :metric) ? Symbol(s.options[:metric]) : nothing
    held = Kept(map(outline, shown), is_unformed ? problem : nothing, metric,
        haskey(s.options, :period), is_relaxed)
    push!(fields, :_kept => held)
    return Result(s.info.row.name, fields)
end

Base.propertynames(r::Result) = Tuple(first.(shown_fields(r)))

function Base.getproperty(r::Result, name::Symbol)
    for (held, value) in getfield(r, :fields)
        held === name && return value
    end
    throw(KantorError(:error_no_result,
        "there is no result $name. One that is computed on demand, such as a gradient, must be " *
        "named in the keyword `results`. These are here: $(join(propertynames(r), ", "))"))
end

function Base.show(io::IO, r::Result)::Nothing
    value = hasproperty(r, :value) ? ", value = $(r.value)" : ""
    print(io, "Kantor.Result(", repr(getfield(r, :method)), ", ", repr(r.status), value, ")")
end

function Base.show(io::IO, ::MIME"text/plain", r::Result)::Nothing
    print(
        io, "Kantor ", getfield(r, :method), ": ",
        r.status === :ok ? "solved" : "stopped early ($(r.status))",
    )
    width = maximum(length ∘ string, propertynames(r))
    for (name, value) in shown_fields(r)[2:end]
        print(io, "\n  ", rpad(name, width), "  ", value isa AbstractArray ? summary(value) : value)
    end
end
