package org.oblivium.proxy.audit.recording;

import java.util.List;

/**
 * All that an attacker gets from a run.
 *
 * @param labels one more than the highest label
 * @param volume whether labels are positions
 * @param showsReads false if the attacker has only snapshots
 */
public record View(List<Observation> rounds, int labels, boolean volume, boolean showsReads) {
    /** How often each label was {@linkplain Observation#touched touched}. */
    public double[] counts() {
        double[] counts = new double[labels];
        for (Observation round : rounds) {
            for (int label : round.touched()) {
                counts[label]++;
            }
        }
        return counts;
    }
}
