# A handle has one owner and one process, so a copied or stored solver is made anew, from its
# options. It has no results.

snapshot(s::Solver)::Dict{Symbol,Any} =
    @lock s.turn Dict(:method => s.info.row.name, :options => copy(s.options))

restored(stored::Dict{Symbol,Any})::Solver = Solver(stored[:method]; stored[:options]...)

function Base.deepcopy_internal(s::Solver, seen::IdDict)::Solver
    return get!(() -> configure!(restored(snapshot(s)); s.progress), seen, s)
end

function Serialization.serialize(out::AbstractSerializer, s::Solver)
    Serialization.serialize_type(out, Solver)
    return Serialization.serialize(out, snapshot(s))
end

Serialization.deserialize(from::AbstractSerializer, ::Type{Solver})::Solver =
    restored(Serialization.deserialize(from))
