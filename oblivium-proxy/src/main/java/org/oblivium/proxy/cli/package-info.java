/** The command line. Exit codes: 0 for success, 1 for a failure, 2 for a bad flag or setting. */
@NullMarked
package org.oblivium.proxy.cli;

import org.jspecify.annotations.NullMarked;
