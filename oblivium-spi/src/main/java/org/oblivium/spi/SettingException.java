package org.oblivium.spi;

/** A setting that cannot be used. The message is one line that names the setting and what is allowed. */
public final class SettingException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public SettingException(String message) {
        super(message);
    }

    /** Returns {@code value} if it lies from {@code min} to {@code max}, and refuses the setting otherwise. */
    public static long checkRange(String name, long value, long min, long max) {
        if (value < min || value > max) {
            throw new SettingException(name + " must be from " + min + " to " + max + ", not " + value);
        }
        return value;
    }
}
