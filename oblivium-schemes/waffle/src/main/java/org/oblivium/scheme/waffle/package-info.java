/** The scheme of "Waffle: An Online Oblivious Datastore for Protecting Data Access Patterns". */
@NullMarked
package org.oblivium.scheme.waffle;

import org.jspecify.annotations.NullMarked;
