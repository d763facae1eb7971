# A handle has one owner and one process, so a copied or stored solver is made anew, from its
# options and the bytes of its model. It has no other results.

function save_into(s::Solver, bytes::Union{Ptr{Cvoid},Vector{UInt8}}, size::Ref{Int64})::Int32
    return @ccall lib.kantor_save(
        s::Ptr{Cvoid}, bytes::Ptr{Cvoid}, size[]::Int64, size::Ref{Int64},
    )::Int32
end

has_model(s::Solver)::Bool =
    :model in s.info.row.traits && save_into(s, C_NULL, Ref{Int64}(0)) != NO_MODEL

"""
    Kantor.save(solver) -> Vector{UInt8}

The fitted model, as bytes that every binding and every later release can load.
"""
function save(s::Solver)::Vector{UInt8}
    @lock s.turn begin
        size = Ref{Int64}(0)
        check(save_into(s, C_NULL, size), s)
        bytes = Vector{UInt8}(undef, size[])
        check(save_into(s, bytes, size), s)
        return bytes
    end
end

"""
    Kantor.load!(solver, bytes) -> solver

Replaces the model, and the options that were saved with it. `Solver(result)` makes a solver that
holds the model of a [`Kantor.Result`](@ref).
"""
function load!(s::Solver, bytes::AbstractVector{UInt8})::Solver
    held = convert(Vector{UInt8}, bytes)
    @lock s.turn check(
        @ccall(lib.kantor_load(s::Ptr{Cvoid}, held::Ptr{UInt8}, length(held)::Int64)::Int32), s,
    )
    return s
end

Solver(r::Result; options...) = configure!(load!(Solver(getfield(r, :method)), r.model); options...)

snapshot(s::Solver)::Dict{Symbol,Any} = @lock s.turn Dict(
    :method => s.info.row.name, :options => copy(s.options),
    :model => has_model(s) ? save(s) : nothing,
)

function restored(stored::Dict{Symbol,Any})::Solver
    s = Solver(stored[:method]; stored[:options]...)
    return isnothing(stored[:model]) ? s : load!(s, stored[:model])
end

function Base.deepcopy_internal(s::Solver, seen::IdDict)::Solver
    return get!(() -> configure!(restored(snapshot(s)); s.progress), seen, s)
end

function Serialization.serialize(out::AbstractSerializer, s::Solver)
    Serialization.serialize_type(out, Solver)
    return Serialization.serialize(out, snapshot(s))
end

Serialization.deserialize(from::AbstractSerializer, ::Type{Solver})::Solver =
    restored(Serialization.deserialize(from))
