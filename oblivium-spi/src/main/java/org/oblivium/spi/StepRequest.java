package org.oblivium.spi;

/**
 * One use of a {@link Step}. The store sees the bytes as they are.
 *
 * @param name the object, which the store knows by a pseudorandom label
 * @param creates whether the step is skipped, and the first bytes of the request become the object. Only a round's
 *     first request for an object may create it.
 */
public record StepRequest(long name, boolean creates, byte[] bytes) {}
