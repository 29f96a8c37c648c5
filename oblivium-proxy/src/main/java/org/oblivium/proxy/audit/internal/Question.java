package org.oblivium.proxy.audit.internal;

import java.util.Locale;

/** What the verdict answers, in the order of the report. */
enum Question {
    WHICH_RECORD("Can the provider tell which record was opened?"),
    HOW_OFTEN("Can the provider tell how often a record is opened?"),
    WHETHER_CHANGED("Can the provider tell whether a record was changed or only read?"),
    LAST_USE("Can the provider tell when a record was last used?"),
    ACTIVITY("Can the provider tell when the application is busy?");

    final String text;

    Question(String text) {
        this.text = text;
    }

    String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
