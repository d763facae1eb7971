# The Julia binding against direct.c.

using Kantor

const direct = abspath("build/libdirect.so")
const a, cost = zeros(1000), zeros(1000, 1000)
@ccall direct.direct_problem(a::Ptr{Float64}, cost::Ptr{Float64})::Cvoid
for method in (emd, sinkhorn), round in 1:200
    wanted = @timed @ccall direct.direct_call((method === emd)::Cint)::Float64
    got = @timed method(a, a, cost).value
    got.value == wanted.value || error("the values differ")
    println("Julia $method $(wanted.time) $(got.time)")
end
