// Dense matrices, row by row and in double precision: their products, and the steps of a descent.

#define HEIGHT (2 * TILE)
#define INNER 8
#define LEFT_ROW (HEIGHT + 2)
#define RIGHT_ROW (TILE + 2)
#define HALF (INNER * (LEFT_ROW + RIGHT_ROW))

// This thread's `q`th entry of a block of `len` x INNER. Neighbouring threads read neighbouring entries.
#define ALONG(is_inner_first, len, q) \
    ((is_inner_first) ? ((q) * THREADS + THREAD) / INNER : ((q) * THREADS + THREAD) % (len))
#define WITHIN(is_inner_first, len, q) \
    ((is_inner_first) ? ((q) * THREADS + THREAD) % INNER : ((q) * THREADS + THREAD) / (len))

// out = factor * left * right, plus `addend` if `has_addend`. Either factor may be read transposed.
KERNEL multiply(GLOBAL Real *out, GLOBAL const Real *addend, GLOBAL const Real *left,
                GLOBAL const Real *right, int n, int m, int inner, int has_addend, int flips_left,
                int flips_right, int first_tile, Real factor) {
    SHARED Real stage[2 * HALF];
    int across = (m + TILE - 1) / TILE, tile = first_tile + GROUP;
    int top = tile / across * HEIGHT, edge = tile % across * TILE, turn = 0;
    Real total[2 * SIDE][SIDE], xs[HEIGHT * INNER / THREADS], ys[TILE * INNER / THREADS];
    EACH(r, 2 * SIDE) EACH(c, SIDE) total[r][c] = 0;
    // Each round fetches a block while it multiplies the one before.
    for (int first = 0; first < inner + INNER; first += INNER) {
        EACH(q, HEIGHT * INNER / THREADS) {
            Index i = top + ALONG(!flips_left, HEIGHT, q), k = first + WITHIN(!flips_left, HEIGHT, q);
            xs[q] = i < n && k < inner ? left[flips_left ? k * n + i : i * inner + k] : 0;
        }
        EACH(q, TILE * INNER / THREADS) {
            Index j = edge + ALONG(flips_right, TILE, q), k = first + WITHIN(flips_right, TILE, q);
            ys[q] = j < m && k < inner ? right[flips_right ? j * inner + k : k * m + j] : 0;
        }
        LOCAL Real *before = stage + turn, *after = stage + (turn ^= HALF);
        if (first > 0) EACH(k, INNER) {
            Real x[2 * SIDE], y[SIDE];
            EACH(r, 2 * SIDE) x[r] = before[k * LEFT_ROW + PLACE(DOWN, r)];
            EACH(c, SIDE) y[c] = before[INNER * LEFT_ROW + k * RIGHT_ROW + PLACE(ACROSS, c)];
            EACH(r, 2 * SIDE) EACH(c, SIDE) total[r][c] += x[r] * y[c];
        }
        EACH(q, HEIGHT * INNER / THREADS) {
            after[WITHIN(!flips_left, HEIGHT, q) * LEFT_ROW + ALONG(!flips_left, HEIGHT, q)] = xs[q];
        }
        EACH(q, TILE * INNER / THREADS) {
            int at = WITHIN(flips_right, TILE, q) * RIGHT_ROW + ALONG(flips_right, TILE, q);
            after[INNER * LEFT_ROW + at] = ys[q];
        }
        BARRIER;
    }
    EACH(r, 2 * SIDE) EACH(c, SIDE) {
        Index i = top + PLACE(DOWN, r), j = edge + PLACE(ACROSS, c);
        if (i < n && j < m) out[i * m + j] = factor * total[r][c] + (has_addend ? addend[i * m + j] : 0);
    }
}

#define EACH_ENTRY(at) \
    for (Index at = (Index)GROUP * THREADS + THREAD; at < len; at += (Index)groups * THREADS)

// `out` goes a share of the way from `from` to `to`.
KERNEL blend(Index len, int groups, GLOBAL Real *out, GLOBAL const Real *from, GLOBAL const Real *to,
             Real share) {
    EACH_ENTRY(at) out[at] = share == 1 ? to[at] : from[at] + share * (to[at] - from[at]);
}

// The Gibbs plan of a cost with `m` columns. The rows' potentials come first, and then the columns'.
KERNEL write_plan(Index len, int groups, GLOBAL Real *out, GLOBAL const Real *cost,
                  GLOBAL const Real *potentials, int n, int m, Real rate) {
    EACH_ENTRY(at) out[at] = exp(((potentials[n + at % m] - cost[at]) + potentials[at / m]) * rate);
}

// Each group's part of the chi-squared length of a step from x to y, and of the curvature along it.
KERNEL measure_step(Index len, int groups, GLOBAL Real *out, GLOBAL const Real *x,
                    GLOBAL const Real *y, GLOBAL const Real *at_x, GLOBAL const Real *at_y) {
    SHARED Real parts[2][THREADS];
    Real length = 0, curvature = 0;
    EACH_ENTRY(at) {
        Real step = y[at] - x[at];
        length += 2 * step * (step / (x[at] + y[at] + 2.3e-308));
        curvature += 0.5 * (at_y[at] - at_x[at]) * step;
    }
    parts[0][THREAD] = length, parts[1][THREAD] = curvature;
    BARRIER;
    if (THREAD < 2) {
        Real total = 0;
        for (int k = 0; k < THREADS; k++) total += parts[THREAD][k];
        out[2 * GROUP + THREAD] = total;
    }
}
