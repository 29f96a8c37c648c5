/**
 * Carries clients' commands from the node that they reached to the leader, and on to the next leader, each exactly once.
 */
@NullMarked
package org.oblivium.proxy.relay;

import org.jspecify.annotations.NullMarked;
