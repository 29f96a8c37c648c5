package org.oblivium.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a store returned. Null stands for something that is not there.
 *
 * @param objects one for each label, in the same order
 */
public record Reading(byte @Nullable [] fence, List<byte @Nullable []> objects) {}
