/** The scheme of "Treebeard: A Scalable and Fault Tolerant ORAM Datastore". */
@NullMarked
package org.oblivium.scheme.treebeard;

import org.jspecify.annotations.NullMarked;
