// Semi-relaxed Gromov-Wasserstein between small undirected graphs, with the square loss.
//
// A group takes a pair, and each of its threads one source, whose row of the plan and of the gradient
// only it writes. A move takes mass within one row from its dearest target to another, by the exact line
// search. The move that gains most is made, until none gains. Further rounds start from the best plan
// with some of its sources sent elsewhere.
//
// `graphs` begins with each graph's offset, nodes and feature columns. At the offset lie its structure,
// its weights and its features.

FUNCTION unsigned scramble(unsigned x) {
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return x ^ x >> 16;
}

FUNCTION Real squared(Real x) { return x * x; }

FUNCTION Real group_total(LOCAL Real *parts, Real own, int n) {
    BARRIER;
    parts[THREAD] = own;
    BARRIER;
    Real total = 0;
    for (int k = 0; k < n; k++) total += parts[k];
    return total;
}

#define ENTRY(array, j) array[(j) * THREADS + THREAD]

// Writes the value of each of `count` pairs, or -1 if it is unfit, or its best round did not come to rest.
KERNEL descend(GLOBAL Real *values, GLOBAL const Real *graphs, GLOBAL Real *scratch, Index first,
               int count, int groups, int lefts, int rights, int most, int rounds, int most_moves,
               unsigned seed, Real alpha, Real tolerance) {
    SHARED Real parts[THREADS], masses[THREADS];
    SHARED int froms[THREADS], tos[THREADS];
    GLOBAL Real *plan = scratch + (Index)GROUP * 3 * most * THREADS;
    GLOBAL Real *gradient = plan + most * THREADS, *cost = gradient + most * THREADS;
    for (int pair = GROUP; pair < count; pair += groups) {
        GLOBAL const Real *source = graphs + 3 * ((first + pair) / rights);
        GLOBAL const Real *target = graphs + 3 * (lefts + (first + pair) % rights);
        int n = source[1], m = target[1], d = source[2], i = THREAD, best_target = 0;
        GLOBAL const Real *A = graphs + (Index)source[0], *B = graphs + (Index)target[0];
        GLOBAL const Real *a = A + n * n, *x = a + n, *y = B + m * m + m;
        int is_fit = n > 0 && m > 0 && d == (int)target[2], is_live = is_fit && i < n;
        Real weight = is_live ? a[i] : 0, best = -LOWEST, value = -1;
        for (int j = 0; j < m && is_live; j++) {
            Real norm = 0;
            for (int k = 0; k < d; k++) norm += squared(x[i * d + k] - y[j * d + k]);
            ENTRY(cost, j) = (1 - alpha) * norm;
        }
        for (int round = 0; round < rounds && is_fit && best > 0; round++) {
            // The first round keeps the nodes' order, and every eighth forgets the best plan.
            unsigned shared = scramble(seed + scramble(round)), own = scramble(shared + i);
            int is_moved = round % 8 == 1 || own % 16 < 3 + shared % 8;
            int start = round == 0 ? i % m : is_moved ? (own >> 8) % m : best_target;
            BARRIER;
            tos[i] = start;
            BARRIER;
            for (int j = 0; j < m && is_live; j++) {
                Real sum = 0;
                for (int k = 0; k < n; k++) sum += a[k] * squared(A[k * n + i] - B[j * m + tos[k]]);
                ENTRY(gradient, j) = ENTRY(cost, j) + 2 * alpha * sum;
                ENTRY(plan, j) = j == start ? weight : 0;
            }
            Real at_start = is_live ? 0.5 * weight * (ENTRY(gradient, start) + ENTRY(cost, start)) : 0;
            Real objective = group_total(parts, at_start, n), noise = 1e-14 * objective;
            int moves = 0, from = start;
            for (; moves < most_moves; moves++) {
                Real gain = 0, mass = 0;
                int to = from;
                if (is_live) {
                    Real dearest = LOWEST, diagonal = A[i * n + i];
                    for (int j = 0; j < m; j++) if (ENTRY(plan, j) > 0) {
                        if (ENTRY(gradient, j) > dearest) dearest = ENTRY(gradient, j), from = j;
                    }
                    Real held = ENTRY(plan, from), stays = squared(diagonal - B[from * m + from]);
                    for (int j = 0; j < m && held > 0; j++) {
                        Real slope = ENTRY(gradient, j) - dearest, step = held;
                        Real bend = stays + squared(diagonal - B[j * m + j]);
                        bend = alpha * (bend - 2 * squared(diagonal - B[j * m + from]));
                        if (bend > 0) step = fmax((Real)0, fmin(held, -0.5 * slope / bend));
                        Real own_gain = -step * (slope + step * bend);
                        if (own_gain > gain) gain = own_gain, mass = step, to = j;
                    }
                }
                BARRIER;
                parts[i] = gain, masses[i] = mass, froms[i] = from, tos[i] = to;
                BARRIER;
                int k = 0;
                Real all = 0;
                for (int other = 0; other < n; other++) {
                    all += parts[other];
                    if (parts[other] > parts[k]) k = other;
                }
                if (!(all > tolerance * objective + noise)) break;
                objective -= parts[k];
                if (is_live) {
                    Real entry = A[k * n + i], factor = 2 * alpha * masses[k];
                    GLOBAL const Real *old = B + froms[k] * m, *now = B + tos[k] * m;
                    for (int j = 0; j < m; j++) {
                        ENTRY(gradient, j) += factor * (old[j] - now[j]) * (2 * entry - old[j] - now[j]);
                    }
                    if (i == k) ENTRY(plan, from) -= mass, ENTRY(plan, to) += mass;
                }
            }
            // A value that may be the best is summed term by term, so that nothing cancels.
            FULL_BARRIER;
            Real sum = 0, heaviest = 0;
            int may_lead = objective < best - noise;
            for (int j = 0; j < m && is_live && may_lead; j++) if (ENTRY(plan, j) > 0) {
                Real pairs = 0;
                for (int l = 0; l < m; l++) for (int k = 0; k < n; k++) {
                    pairs += plan[l * THREADS + k] * squared(A[k * n + i] - B[l * m + j]);
                }
                sum += ENTRY(plan, j) * (ENTRY(cost, j) + alpha * pairs);
                if (ENTRY(plan, j) > heaviest) heaviest = ENTRY(plan, j), start = j;
            }
            sum = group_total(parts, sum, n);
            if (may_lead && sum < best) {
                best = sum, best_target = start, value = moves < most_moves ? sum : -1;
            }
            FULL_BARRIER;
        }
        if (i == 0) values[pair] = value;
    }
}
