package org.oblivium.io;

import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.security.cert.CertPathBuilderException;
import java.util.Objects;
import java.util.stream.Stream;

/** A fault of the surroundings, not of the program. The message is one line for the operator, and holds no secret. */
public class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Failure(String message) {
        super(message);
    }

    public Failure(String message, Throwable cause) {
        super(message, cause);
    }

    /** A failure that reads "{@code action}: why". */
    public static Failure of(String action, Throwable cause) {
        return new Failure(action + ": " + reason(cause), cause);
    }

    /** Refuses a format that a later release wrote. */
    public static void checkVersion(String what, int found, int known) {
        if (found > known) {
            throw new Failure(what + " has format version " + found + ", and this release reads up to " + known
                    + "; upgrade Oblivium");
        }
    }

    /** The innermost cause, in plain words. */
    public static String reason(Throwable failure) {
        if (Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .anyMatch(CertPathBuilderException.class::isInstance)) {
            return "its certificate is not signed by a trusted authority";
        }
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        if (root instanceof NoSuchFileException) {
            return "no such file or folder";
        } else if (root instanceof AccessDeniedException) {
            return "permission denied";
        } else if (root instanceof FileAlreadyExistsException) {
            return "a file of that name exists";
        } else if (root instanceof FileSystemException files && files.getReason() != null) {
            return files.getReason();
        }
        return Objects.requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
    }
}
