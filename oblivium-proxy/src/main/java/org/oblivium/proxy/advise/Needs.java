package org.oblivium.proxy.advise;

/**
 * What the user told of the application and the link to its store.
 *
 * @param clients the accesses that are under way at once
 * @param mostOverhead the most objects that a scheme which can be tuned may read for each access of a full round
 */
public record Needs(
        Data data, Threat threat, int clients, double roundTripMillis, double linkMegabits, double mostOverhead) {}
