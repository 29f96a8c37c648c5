package org.oblivium.proxy.audit.workload;

import java.util.List;

/**
 * What one row of an audit is about.
 *
 * @param rival what the attacker has to tell the sequence from
 * @param correlated whether a request may depend on those before it
 * @param keyNames for each block, its key in printable form; empty unless the user asked for names
 */
public record Workload(
        String description, Sequence sequence, Sequence rival, boolean correlated, List<String> keyNames) {
    public String name() {
        return sequence.name();
    }
}
