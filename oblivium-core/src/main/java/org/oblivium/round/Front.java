package org.oblivium.round;

import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The command thread's half of a round: where its accesses come from, and where their results go. */
interface Front {
    /** Takes up the round that a crash left, and returns its accesses. */
    List<Request> resume(@Nullable Intent intent, RandomGenerator entropy);

    /** Takes in what the open round served, and forms the next round. */
    Cut cut(boolean snapshot);

    /** The last cut is durable. */
    void committed(@Nullable String schemeAlarm);
}
