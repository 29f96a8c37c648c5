package org.oblivium.proxy.audit.recording;

/**
 * What the store saw of one round. Labels are numbered from 0; on a volume, a label is a slot's position.
 *
 * @param writtenIn for each label that was read, the last earlier round that wrote it; -1 if none has since formatting
 * @param bitBias how many more ones than zeros there were in the bytes written
 */
public record Observation(int[] read, int[] writtenIn, int[] written, int deleted, long bitBias) {
    /** The labels that stand for the round's accesses: those read, or those written if reads cannot be seen. */
    public int[] touched() {
        return read.length > 0 ? read : written;
    }
}
