package org.oblivium.proxy.command;

import java.util.ArrayList;
import java.util.List;

/** Builds a map reply whose keys are words. */
public final class Fields {
    private final List<Reply> items = new ArrayList<>();

    Fields() {}

    public Fields put(String name, Reply value) {
        items.add(Reply.text(name));
        items.add(value);
        return this;
    }

    public Fields put(String name, String value) {
        return put(name, Reply.text(value));
    }

    public Fields put(String name, long value) {
        return put(name, Reply.of(value));
    }

    public Reply toMap() {
        return Reply.map(items);
    }
}
