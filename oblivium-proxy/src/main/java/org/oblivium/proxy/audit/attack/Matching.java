package org.oblivium.proxy.audit.attack;

import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.Arrays;
import java.util.function.IntPredicate;
import org.oblivium.proxy.audit.recording.Recording;
import org.oblivium.proxy.audit.recording.View;

/** An attacker's belief about which block each label stands for. */
record Matching(int[] blockOfLabel) {
    private static final int UNKNOWN = -1;

    static Matching empty(View view) {
        int[] blocks = new int[view.labels()];
        Arrays.fill(blocks, UNKNOWN);
        return new Matching(blocks);
    }

    /** Frequency analysis: the busiest label is the most popular block, and so on down. */
    static Matching byFrequency(View view, double[] knownCounts) {
        Matching matching = empty(view);
        int[] labels = Ranking.of(view.counts());
        int[] blocks = Ranking.of(knownCounts);
        for (int rank = 0; rank < Math.min(labels.length, blocks.length); rank++) {
            matching.blockOfLabel[labels[rank]] = blocks[rank];
        }
        return matching;
    }

    /** For each access to a {@code wanted} block in two neighbouring rounds, asks which of them used it more. */
    Tally mark(Recording recording, IntPredicate wanted) {
        Tally tally = new Tally();
        for (int first = 0; first + 1 < recording.rounds(); first += 2) {
            Int2IntOpenHashMap truth = new Int2IntOpenHashMap();
            Int2IntOpenHashMap belief = new Int2IntOpenHashMap();
            IntList asked = new IntArrayList();
            for (int side = 0; side < 2; side++) {
                for (int block : recording.blocks(first + side)) {
                    if (wanted.test(block)) {
                        truth.addTo(block, 1 - 2 * side);
                        asked.add(block);
                    }
                }
                for (int label : recording.view().rounds().get(first + side).touched()) {
                    if (wanted.test(blockOfLabel[label])) {
                        belief.addTo(blockOfLabel[label], 1 - 2 * side);
                    }
                }
            }
            double when = (double) first / recording.rounds();
            asked.intStream().forEach(block -> tally.mark(when, truth.get(block), belief.get(block)));
        }
        return tally;
    }
}
