# What a plan carries from one measure to the other.

# Calls `work` with a function for `plan * x`, or `plan' * x`, and with the size of the plan.
function with_plan(work::Function, r::Result)
    problem = kept(r).problem
    if isnothing(problem)
        return work((x, is_forward) -> (is_forward ? r.plan' : r.plan) * x, size(r.plan))
    elseif hasproperty(r, :factor_weights)
        factors = (r.source_factor, r.target_factor)
        through(x, is_forward) =
            factors[1+is_forward] * ((factors[2-is_forward]' * x) ./ r.factor_weights)
        return work(through, size.(factors, 1))
    end
    # A result holds no workspace, so a plan that was never formed is found again.
    return with_solver(getfield(r, :method); problem.options..., progress = false) do s
        is_warm = !isnothing(find_row(s.info.options, :initial_target_potential))
        is_warm && hasproperty(r, :target_potential) &&
            configure!(s; initial_target_potential = r.target_potential)
        (; value) = solve!(s, problem.source, problem.target, problem.cost)
        isapprox(value, r.value; rtol = max(1e-6, 10 * get(s.options, :tolerance, 0))) ||
            throw(KantorError(:error_no_result,
                "the plan of this result cannot be found again; name :plan in `results`"))
        counts = result_size(s, :plan, 1)
        product(x, is_forward) =
            apply!(zeros(counts[1+is_forward], size(x, 2)), s, x; transpose = is_forward)
        work(product, counts)
    end
end

are_labels(x::AbstractArray)::Bool = !(nonmissingtype(eltype(x)) <: Real || x isa Points)

# The sorted classes, and a column for each. A missing label is of none.
function indicators(labels::AbstractVector)::Tuple{Vector,Matrix{Float64}}
    classes = sort!(unique(skipmissing(labels)))
    return classes, [isequal(label, class) for label in labels, class in classes]
end

function check_rows(x::AbstractVecOrMat, count::Int, side::String)::Nothing
    size(x, 1) == count ||
        throw(KantorError(:error_shape, "there are $(size(x, 1)) rows for the $count points of the $side"))
    return nothing
end

# An entropic plan gives every point some mass. With less than this part of the usual share of its
# weight, a point counts as unmatched.
const TRACE = 0.01

function matched_mass(r::Result, received::AbstractVecOrMat, side::Int)::AbstractVecOrMat
    kept(r).is_relaxed || return received
    weights = vec(collect(Float64, something(kept(r).measures[side].weights, ones(length(received)))))
    return ifelse.(received .> TRACE * sum(received) / sum(weights) .* weights, received, NaN)
end

function carry(r::Result, x::AbstractArray, is_forward::Bool, average::Bool)
    if are_labels(x)
        classes, members = indicators(vec(x))
        shares = carry(r, members, is_forward, true)
        return [sum(row) > 0 ? classes[argmax(row)] : missing for row in eachrow(shares)]
    end
    from, to = is_forward ? (1, 2) : (2, 1)
    sizes = map(image_size, kept(r).measures)
    is_image = ndims(x) > 1 && get(sizes, from, ()) == size(x)
    values = is_image ? vec(x) : lendable(x, () -> "x")
    carried = with_plan(r) do product, counts
        check_rows(values, counts[from], is_forward ? "source" : "target")
        average && return product(values, is_forward) ./
            matched_mass(r, product(ones(counts[from]), is_forward), to)
        sent = product(ones(counts[to]), !is_forward)
        product(values ./ ifelse.(sent .> 0, sent, Inf), is_forward)
    end
    is_image && !isempty(sizes[to]) && return reshape(carried, sizes[to])
    return values isa AbstractVector ? vec(carried) : carried
end

"""
    Kantor.push(result, x; average = true)

Carries `x` from the source to the target. It is a vector, a matrix with a row a point, or an image
of a grid's size. Each target gets the mean over its sources, weighted by the plan, or `NaN` if it
has none. Under `mass` or a penalty, that includes a target whose matched share of its weight is
below a hundredth of the whole side's. Without `average`, `x` holds masses, and each is split among
its point's targets.

Labels, which are anything but numbers, give the heaviest label of each target, or `missing`.
A plan that was never formed is not formed here either: the problem is solved again.
"""
push(r::Result, x::AbstractArray; average::Bool = true) = carry(r, x, true, average)

"""
    Kantor.pull(result, x; average = true)

[`Kantor.push`](@ref), from the target to the source.
"""
pull(r::Result, x::AbstractArray; average::Bool = true) = carry(r, x, false, average)

"""
    Kantor.transitions(result, from, to) -> (; from, to, shares)

For labels of the source's points and of the target's: their sorted classes, and the share of each
class of the source, a row, that goes to each class of the target.
"""
function transitions(r::Result, from::AbstractVector, to::AbstractVector)::NamedTuple
    (rows, sources), (cols, targets) = indicators(from), indicators(to)
    masses = with_plan(r) do product, counts
        foreach(check_rows, (sources, targets), counts, ("source", "target"))
        sources' * product(targets, false)
    end
    return (; from = rows, to = cols, shares = masses ./ sum(masses; dims = 2))
end

"""
    Kantor.entries(result) -> (; from, to, mass)

The entries of the plan that are not zero, as the columns of a table.
"""
function entries(r::Result)::NamedTuple
    to, from, mass = SparseArrays.findnz(SparseArrays.dropzeros!(sparse(permutedims(r.plan))))
    return (; from, to, mass)
end

function points_of(x::Measure)::Union{Nothing,Matrix{Float64}}
    x.points isa AbstractArray && !are_labels(x.points) || return nothing
    held = lendable(x.points, () -> "points")
    return reshape(collect(Float64, held), size(held, 1), :)
end

function predict_by_plan(r::Result, points::AbstractArray)::Matrix
    (; measures, metric, is_periodic) = kept(r)
    clouds = map(points_of, measures)
    length(clouds) == 2 && !any(isnothing, clouds) || throw(KantorError(:error_input,
        "a map needs a plan and the points of both measures; for a model, use Solver(result)"))
    is_apart, is_on_sphere = hasproperty(r, :structure_cost), startswith("$metric", "great_circle")
    (is_periodic || (is_apart && is_on_sphere)) &&
        throw(KantorError(:error_input, "there is no map into a periodic box, nor between two spheres"))
    is_on_sphere && return predict(barycentric_map(eachrow.(clouds); r.plan, metric, results = ()), points)
    moved = pull(r, clouds[2])
    rows, width = findall(!isnan, moved[:, 1]), size(moved, 2)
    # An offset in one space means nothing in another. The library adds none between unequal widths.
    padded = is_apart && size(clouds[1], 2) == width ? [moved zeros(size(moved, 1))] : moved
    ends, order = [eachrow(own[rows, :]) for own in (clouds[1], padded)], eachindex(rows)
    fitted = barycentric_map(ends; plan = sparse(order, order, 1.0), metric, results = ())
    return predict(fitted, points)[:, 1:width]
end

"""
    Kantor.predict(result, points) -> Matrix

Maps new points, a row each, by a `barycentric_map`, by the map of `gaussian`, or by a plan between
points. Under a plan, each source goes to the mean of its targets, and a new point is shifted with its
nearest source. After Gromov-Wasserstein the spaces differ, so it lands where that source went.
"""
function predict(r::Result, points::AbstractArray)::Matrix
    if hasproperty(r, :map)
        return lendable_measure(points, () -> "points", :points) * r.map' .+ r.map_offset'
    elseif getfield(r, :method) !== :barycentric_map
        return predict_by_plan(r, points)
    end
    return with_solver(:barycentric_map) do s
        transform!(load!(s, r.model), (points,))
        only(result(s, :mapped))
    end
end
