package org.oblivium.proxy.audit.attack;

/** The share of an attack's answers that were right, and the interval from {@code low} to {@code high} around it. */
public record Score(int trials, double success, double low, double high) {
    public static final double GUESSING = 0.5;

    /** A report has a hundred scores or more, so a looser interval would often find a leak that is not there. */
    public static final double CONFIDENCE = 0.999;

    public boolean beatsGuessing() {
        return low > GUESSING;
    }
}
