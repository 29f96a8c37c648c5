package org.oblivium.proxy.command;

import org.oblivium.proxy.text.Text;

/** A database's number and a key's name, with value equality so that maps can be indexed by it. */
record KeyName(int database, String name) {
    KeyName(int database, byte[] name) {
        this(database, Text.of(name));
    }
}
