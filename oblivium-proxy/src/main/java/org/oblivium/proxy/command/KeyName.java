package org.oblivium.proxy.command;

import org.oblivium.proxy.text.Text;

/** A key in a database, fit to be the key of a map. */
record KeyName(int database, String name) {
    KeyName(int database, byte[] name) {
        this(database, Text.of(name));
    }
}
