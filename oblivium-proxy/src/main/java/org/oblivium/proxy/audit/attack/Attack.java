package org.oblivium.proxy.audit.attack;

import java.util.Locale;

/** The attacks, in the order of a report's columns. */
public enum Attack {
    FREQUENCY(
            "Frequency",
            "Which of two rounds used this key more?",
            "Matches labels to keys by how often each is used."),
    CO_OCCURRENCE(
            "Co-occurrence",
            "Which of two rounds used this key more?",
            "Matches labels to keys by which of them are used together. It runs on correlated workloads."),
    LINKING(
            "Linking",
            "Which of two pairs of rounds has more keys in common?",
            "Looks for labels that come back, and for objects that are read soon after they were written."),
    READ_OR_WRITE(
            "Read or write",
            "Which of two rounds held more writes?",
            "Learns from the counts, ages and bits of a round's objects."),
    WORKLOAD(
            "Workload",
            "Which of two rounds is from the workload, and which from its rival?",
            "Learns from the same figures."),
    CACHE_MISSES(
            "Cache misses",
            "Which of two rounds missed the proxy's cache more?",
            "Estimates the misses from the ages of the objects read. It runs on schemes with a cache."),
    SNAPSHOT(
            "Snapshot",
            "Which of two volumes took the workload's writes, and which as many of its rival's?",
            "Compares snapshots that are four rounds apart. It runs on schemes that can use a volume.");

    private final String title;
    private final String question;
    private final String method;

    Attack(String title, String question, String method) {
        this.title = title;
        this.question = question;
        this.method = method;
    }

    /** The name in JSON and on the terminal. */
    public String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public String title() {
        return title;
    }

    public String question() {
        return question;
    }

    public String method() {
        return method;
    }
}
