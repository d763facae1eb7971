// Reductions over all pairs of two measures, which store no entry (as KeOps and FlashSinkhorn do).
//
// A group takes one tile of its own side against `span` tiles of the other. The base-2 logarithm of an
// entry is heights[j] - rate * cost, or with PRODUCTS heights[j] + rate * <x, y>. Points lie in panels
// of TILE, coordinate by coordinate, in `chunks` of DEPTH. With GIVEN, `own` is the cost, row by row.

#define PAIRS                                                                                      \
    GLOBAL const Real *own, GLOBAL const Real *other, GLOBAL const Real *heights, int own_count,   \
        int other_count, int first_tile, int tiles, int span, int chunks, int side, Real rate,     \
        Real power
#define ARGUMENTS own, other, heights, own_count, other_count, chunks, side, rate, power

#define OWN_TILE (first_tile + GROUP % tiles)
#define SEGMENT (GROUP / tiles)
#define EACH_TILE(tile)                                                                            \
    for (int tile = SEGMENT * span, end = min(tile + span, (other_count + TILE - 1) / TILE);       \
         tile < end; tile++)

#define CHUNK (DEPTH * TILE)
#define ROW (TILE + 1)
#define STAGE (4 * CHUNK > 3 * LANES * ROW ? 4 * CHUNK : 3 * LANES * ROW)

#if PRODUCTS
#define EXPONENT(r, c) pairs[r][c]
#else
#define EXPONENT(r, c) (height[c] - rate * pairs[r][c])
#endif

// Writes this thread's exponents, with PRODUCTS, or else its norms. The two halves of `stage` take
// turns, so that one barrier serves each chunk.
FUNCTION void compare(GLOBAL const Real *own, GLOBAL const Real *other, GLOBAL const Real *heights,
                      int own_count, int other_count, int chunks, int side, Real rate, Real power,
                      int own_tile, int tile, LOCAL Real *stage, int *turn, Real height[SIDE],
                      Real pairs[SIDE][SIDE]) {
    EACH(c, SIDE) height[c] = heights[(Index)tile * TILE + PLACE(ACROSS, c)];
#if GIVEN
    EACH(r, SIDE) EACH(c, SIDE) {
        Index i = min(own_tile * TILE + PLACE(DOWN, r), own_count - 1);
        Index j = min(tile * TILE + PLACE(ACROSS, c), other_count - 1);
        pairs[r][c] = own[side ? j * own_count + i : i * other_count + j];
    }
#else
    EACH(r, SIDE) EACH(c, SIDE) pairs[r][c] = PRODUCTS ? height[c] : 0;
    for (int chunk = 0; chunk < (IS_WIDE ? chunks : 1); chunk++) {
        GLOBAL const Real *own_chunk = own + ((Index)own_tile * chunks + chunk) * CHUNK;
        GLOBAL const Real *other_chunk = other + ((Index)tile * chunks + chunk) * CHUNK;
        LOCAL Real *xs = stage + (*turn ^= 2 * CHUNK), *ys = xs + CHUNK;
        EACH(q, (CHUNK + THREADS - 1) / THREADS) {
            int at = q * THREADS + THREAD;
            if (at < CHUNK) {
                xs[at] = PRODUCTS ? rate * own_chunk[at] : own_chunk[at];
                ys[at] = other_chunk[at];
            }
        }
        BARRIER;
        EACH(k, DEPTH) {
            Real x[SIDE], y[SIDE];
            EACH(r, SIDE) x[r] = xs[k * TILE + PLACE(DOWN, r)];
            EACH(c, SIDE) y[c] = ys[k * TILE + PLACE(ACROSS, c)];
            EACH(r, SIDE) EACH(c, SIDE) {
                Real gap = x[r] - y[c];
                pairs[r][c] += PRODUCTS ? x[r] * y[c] : MANHATTAN ? fabs(gap) : gap * gap;
            }
        }
    }
#endif
}

FUNCTION Real cost_of(Real norm, Real power) {
    return RAISE == 0 ? norm : RAISE == 1 ? sqrt(norm) : pow(norm, power);
}

// A sum of exponentials, over 2^shift, and the same sum weighted by the costs.
typedef struct {
    Real shift, total, priced;
} Sum;

FUNCTION Sum merged(Sum sum, Real shift, Real total, Real priced) {
    Real top = fmax(sum.shift, shift), before = EXP2(sum.shift - top), after = EXP2(shift - top);
    Sum both = {top, before * sum.total + after * total, before * sum.priced + after * priced};
    return both;
}

// Writes a `Sum` for each own point and segment. With PRODUCTS, a cost is `prices[j]` less the exponent.
KERNEL soft_minima(PAIRS, GLOBAL const Real *prices, GLOBAL Real *sums) {
    SHARED Real stage[STAGE];
    Real shift[SIDE], priced[SIDE], height[SIDE], pairs[SIDE][SIDE];
    Term total[SIDE];
    int turn = 0;
    EACH(r, SIDE) shift[r] = LOWEST, total[r] = 0, priced[r] = 0;
    EACH_TILE(tile) {
        compare(ARGUMENTS, OWN_TILE, tile, stage, &turn, height, pairs);
        EACH(r, SIDE) {
            Term terms[SIDE], part = 0;
            EACH(c, SIDE) pairs[r][c] = cost_of(pairs[r][c], power);
            EACH(c, SIDE) part += terms[c] = EXP2(EXPONENT(r, c) - shift[r]);
            // The shift moves only when it has fallen far behind, which spares a maximum for each pair.
            if (part > 65536.0f) {
                Real top = shift[r];
                EACH(c, SIDE) top = fmax(top, EXPONENT(r, c));
                Term decay = EXP2(shift[r] - top);
                total[r] *= decay, shift[r] = top, part = 0;
                if (TERM_BYTES == 8) priced[r] *= decay;
                EACH(c, SIDE) part += terms[c] = EXP2(EXPONENT(r, c) - top);
            }
            total[r] += part;
#if TERM_BYTES == 8
            EACH(c, SIDE) {
                Index j = (Index)tile * TILE + PLACE(ACROSS, c);
                Real cost = PRODUCTS ? prices[j] - pairs[r][c] : pairs[r][c];
                if (terms[c] > 0) priced[r] += terms[c] * cost;
            }
#endif
        }
    }
    BARRIER;
    EACH(r, SIDE) {
        LOCAL Real *slot = stage + 3 * ROW * ACROSS + PLACE(DOWN, r);
        slot[0] = shift[r], slot[ROW] = total[r], slot[2 * ROW] = priced[r];
    }
    BARRIER;
    if (THREAD < TILE) {
        Sum sum = {LOWEST, 0, 0};
        for (int lane = 0; lane < LANES; lane++) {
            LOCAL Real *slot = stage + 3 * ROW * lane + THREAD;
            sum = merged(sum, slot[0], slot[ROW], slot[2 * ROW]);
        }
        GLOBAL Real *out = sums + 3 * ((Index)GROUP * TILE + THREAD);
        out[0] = sum.shift, out[1] = sum.total, out[2] = sum.priced;
    }
}

// Leaves each point's shift, the logarithm of its total, and its mean cost, where its first segment was.
KERNEL merge_sums(GLOBAL Real *sums, int count, int segments) {
    Index at = (Index)GROUP * THREADS + THREAD;
    if (at >= count) return;
    Sum sum = {LOWEST, 0, 0};
    for (Index segment = 0; segment < segments; segment++) {
        GLOBAL Real *own = sums + 3 * (segment * count + at);
        sum = merged(sum, own[0], own[1], own[2]);
    }
    sums[3 * at] = sum.shift;
    sums[3 * at + 1] = log2(sum.total);
    sums[3 * at + 2] = sum.total > 0 ? sum.priced / sum.total : 0;
}

#if TERM_BYTES == 8 && !PRODUCTS && !GIVEN

// The plan times `width` columns of `values`, from column `first`. They lie in panels, as the points do.
// If `is_gradient` they are the other points, and each entry multiplies the slope of its cost.
KERNEL apply(PAIRS, GLOBAL const Real *own_heights, GLOBAL const Real *values, int depth, int first,
             int width, int is_gradient, GLOBAL Real *sums) {
    SHARED Real stage[STAGE];
    LOCAL Real *entries = stage, *staged = stage + LANES * ROW;
    Real total[SIDE][SIDE], origin[SIDE][SIDE], height[SIDE], pairs[SIDE][SIDE];
    int turn = 0;
    EACH(r, SIDE) EACH(q, SIDE) {
        Index column = q * LANES + ACROSS, at = ((Index)OWN_TILE * depth + first + column) * TILE;
        total[r][q] = 0;
        origin[r][q] = is_gradient && column < width ? own[at + PLACE(DOWN, r)] : 0;
    }
    EACH_TILE(tile) {
        compare(ARGUMENTS, OWN_TILE, tile, stage, &turn, height, pairs);
        EACH(c, SIDE) {
            BARRIER;
            EACH(r, SIDE) {
                Real norm = pairs[r][c], cost = cost_of(norm, power);
                Real base = own_heights[(Index)OWN_TILE * TILE + PLACE(DOWN, r)];
                Real entry = exp2((height[c] - rate * cost) + base);
                if (RAISE && is_gradient) entry *= norm > 0 ? power * cost / norm : 0;
                entries[ACROSS * ROW + PLACE(DOWN, r)] = entry;
            }
            EACH(q, SIDE) {
                Index column = q * LANES + DOWN, at = ((Index)tile * depth + first + column) * TILE;
                if (column < width) staged[ACROSS * ROW + column] = values[at + PLACE(ACROSS, c)];
            }
            BARRIER;
            EACH(q, SIDE) if (q * LANES + ACROSS < width) {
                for (int lane = 0; lane < LANES; lane++) EACH(r, SIDE) {
                    Real gap = staged[lane * ROW + q * LANES + ACROSS] - origin[r][q];
                    if (MANHATTAN && is_gradient) gap = (gap > 0) - (gap < 0);
                    total[r][q] += entries[lane * ROW + PLACE(DOWN, r)] * gap;
                }
            }
        }
        BARRIER;
    }
    EACH(r, SIDE) EACH(q, SIDE) if (q * LANES + ACROSS < width) {
        sums[((Index)GROUP * TILE + PLACE(DOWN, r)) * width + q * LANES + ACROSS] = total[r][q];
    }
}

// Adds the segments into the first.
KERNEL add_segments(GLOBAL Real *sums, int count, int segments) {
    Index at = (Index)GROUP * THREADS + THREAD;
    if (at >= count) return;
    Real total = 0;
    for (Index segment = 0; segment < segments; segment++) total += sums[segment * count + at];
    sums[at] = total;
}

#endif
