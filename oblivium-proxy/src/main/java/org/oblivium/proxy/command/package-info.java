/** What a command is, and when it runs. The commands themselves are in {@code family}. All of it runs on one thread. */
@NullMarked
package org.oblivium.proxy.command;

import org.jspecify.annotations.NullMarked;
